package github

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/sys/environ"
)

const publicHost = "github.com"

// A site is one GitHub, and which of the caller's credentials are meant for it.
type site struct {
	host           string // as gh and web addresses name it
	api            *url.URL
	tokenVariables []string
	configured     bool // the user chose it, so the App's key is meant for it
}

// siteFor gives a host that the user did not configure none of the
// environment's tokens: its name may come from a pasted link or a cloned remote.
func siteFor(host string, env environ.Env) (site, error) {
	home, err := homeSite(env)
	overridden := env["GH_API_BASE"] != "" && (host == publicHost || host == normalHost(env["GH_HOST"]))
	if err != nil || host == "" || host == home.host || overridden {
		return home, err
	}
	other := standardSite(host)
	if host != publicHost || isTenancy(home.host) { // a tenancy claims GH_TOKEN
		other.tokenVariables = nil
	}
	return other, nil
}

func homeSite(env environ.Env) (site, error) {
	base := strings.TrimSpace(env["GH_API_BASE"])
	if base == "" {
		home := standardSite(normalHost(cmp.Or(env["GH_HOST"], publicHost)))
		home.configured = true
		return home, nil
	}
	api, err := url.Parse(strings.TrimRight(base, "/") + "/")
	if err != nil || api.Host == "" || api.User != nil || api.Scheme != "https" && (api.Scheme != "http" || !isLoopback(api.Hostname())) {
		return site{}, fault.New(fault.Usage, "GH_API_BASE is %q: it should look like https://HOST/api/v3 (http is for loopback only)", quote(base))
	}
	home := standardSite(normalHost(api.Host))
	if !isCloud(home.host) {
		home.tokenVariables = append(home.tokenVariables, "GH_TOKEN", "GITHUB_TOKEN")
	}
	home.api, home.configured = api, true
	return home, nil
}

func standardSite(host string) site {
	if isCloud(host) {
		return site{host: host, api: &url.URL{Scheme: "https", Host: "api." + host, Path: "/"}, tokenVariables: []string{"GH_TOKEN", "GITHUB_TOKEN"}}
	}
	return site{host: host, api: &url.URL{Scheme: "https", Host: host, Path: "/api/v3/"}, tokenVariables: []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}}
}

func normalHost(host string) string {
	host = strings.Trim(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(host)), "https://"), "/")
	switch {
	case strings.HasSuffix(host, "."+publicHost):
		return publicHost
	case isTenancy(host):
		return strings.TrimPrefix(host, "api.")
	}
	return host
}

func isTenancy(host string) bool { return strings.HasSuffix(host, ".ghe.com") }

func isCloud(host string) bool { return host == publicHost || isTenancy(host) }

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
