package store

import (
	"slices"
	"unsafe"
)

// Arrays cross the wire as the bytes of their numbers, which ClickHouse reinterprets.
// Both ends are little-endian on every platform that ClickHouse's makers build for.

type number interface {
	uint16 | uint32 | float32 | float64
}

func bytesOf[T number](values []T) []byte {
	//nolint:gosec // The view covers exactly the slice's own memory.
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// pack views values as a string. They must not change while it is in use.
func pack[T number](values []T) string {
	bytes := bytesOf(values)
	return unsafe.String(unsafe.SliceData(bytes), len(bytes)) //nolint:gosec // As above.
}

func unpack[T number](packed string) []T {
	values := make([]T, len(packed)/int(unsafe.Sizeof(T(0))))
	copy(bytesOf(values), packed)
	return values
}

// Most sources give one value for a period, which is then both its mean and its peak: it is stored once.

func packPeak(peak, mean []float64) string {
	if slices.Equal(peak, mean) {
		return ""
	}
	return pack(peak)
}

func unpackPeak(packed string, mean []float64) []float64 {
	if packed == "" {
		return mean
	}
	return unpack[float64](packed)
}
