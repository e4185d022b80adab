package engine

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// terminalArgs make the library act as if a person were at the terminal, with nothing drawn and nothing remembered.
var terminalArgs = []string{
	"--interactive", "--disable_suggestion", "--history_file=/dev/null",
	"--progress=off", "--progress-table=off", "--enable-progress-table-toggle=0",
}

// attachTerminal makes standard input a new pseudo-terminal, which lasts until the returned file is closed.
//
// Without one, this version of the library aborts the process when a connection ends in an exception: a wrong
// password, an unknown database, a broken insert. See https://github.com/ClickHouse/ClickHouse/issues/115666.
func attachTerminal() (*os.File, error) {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	// The library shows a prompt when its script has ended or failed. This is the answer, typed ahead.
	_, err = keyboard.WriteString("exit\n")
	if err = errors.Join(err, unix.Dup2(int(terminal.Fd()), unix.Stdin)); err != nil {
		return nil, errors.Join(err, keyboard.Close())
	}
	return keyboard, nil
}
