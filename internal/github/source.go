package github

import "context"

// CredentialSource says which credentials the caller has for the configured
// host, and that host. It sends nothing, so it cannot tell whether they are valid.
func CredentialSource(ctx context.Context, settings Settings) (source, host string, err error) {
	c, err := NewClient(Repo{Owner: "any", Name: "any"}, settings)
	if err != nil {
		return "", "", err
	}
	if c.credentials.source == storedSource {
		_, err = c.credentials.get(ctx)
	}
	return c.credentials.source, c.site.host, err
}
