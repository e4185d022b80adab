package api

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// IsLoopback reports whether a host name or address, without a port, can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// localOnly keeps web pages from elsewhere out of a server that has no sign-in. A foreign Host is a
// name that was made to point here; a foreign Origin is another site's script or form.
func (s server) localOnly(c *gin.Context) {
	host := c.Request.Host
	if !IsLoopback((&url.URL{Host: host}).Hostname()) {
		s.fail(c, fleet.Errorf(fleet.Forbidden, "the Host %.100q is refused: this server answers only to localhost", host))
		return
	}
	if origin := c.GetHeader("Origin"); origin != "" && !strings.EqualFold(origin, "http://"+host) {
		s.fail(c, fleet.Errorf(fleet.Forbidden, "the Origin %.100q is refused: only this server's own pages may call it", origin))
		return
	}
	c.Header("X-Content-Type-Options", "nosniff")
	c.Request = c.Request.WithContext(fleet.WithTenant(c.Request.Context(), fleet.DefaultTenant))
}
