package github

import (
	"cmp"
	"context"
	"crypto/rsa"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gogithub "github.com/google/go-github/v93/github"

	"actiond/internal/core/fault"
	"actiond/internal/sys/environ"
)

const (
	ghTimeout   = 20 * time.Second // a keyring may wait for a password
	renewBefore = 5 * time.Minute
)

// credentials fetch a token on first use, and again shortly before it expires.
type credentials struct {
	source string // for messages
	stored bool   // by gh, so that fetching sends nothing
	fetch  func(ctx context.Context) (token string, expires time.Time, err error)

	mu      sync.Mutex
	token   string
	expires time.Time // zero for never
}

func (c *credentials) get(ctx context.Context) (token string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token == "" || !c.expires.IsZero() && time.Until(c.expires) < renewBefore {
		c.token, c.expires, err = c.fetch(ctx)
	}
	return c.token, err
}

func (c *Client) findCredentials(env environ.Env, ghBin string) (*credentials, error) {
	if env["GH_APP_ID"] != "" && c.site.configured {
		return c.appCredentials(env)
	}
	for _, name := range c.site.tokenVariables {
		if token := strings.TrimSpace(env[name]); token != "" {
			return &credentials{source: "the token in " + name, token: token}, nil
		}
	}
	fetch := func(ctx context.Context) (string, time.Time, error) {
		token, err := storedLogin(ctx, c.site, env, cmp.Or(ghBin, "gh"))
		return token, time.Time{}, err
	}
	return &credentials{source: "the login stored by gh", stored: true, fetch: fetch}, nil
}

func storedLogin(ctx context.Context, site site, env environ.Env, ghBin string) (string, error) {
	missing := &Error{Kind: NoToken, Cause: "there is no token for " + site.host, Remedy: "run `gh auth login --hostname " + site.host + "`"}
	if len(site.tokenVariables) > 0 {
		missing.Remedy += ", or set " + site.tokenVariables[0]
	} else {
		missing.Remedy += ", set GH_HOST to it along with a token, or name another repository with --repo"
	}
	program, ok := env.LookPath(ghBin, "")
	if !ok {
		missing.Cause += ", and " + ghBin + " is not installed"
		missing.Remedy = "install it and " + missing.Remedy
		return "", missing
	}
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "auth", "token", "--hostname", site.host)
	// gh would answer with these whatever the host.
	cmd.Env = env.With(environ.Env{"GH_TOKEN": "", "GITHUB_TOKEN": "", "GH_ENTERPRISE_TOKEN": "", "GITHUB_ENTERPRISE_TOKEN": ""}).List()
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if token := strings.TrimSpace(string(output)); err == nil && token != "" {
		return token, nil
	}
	return "", missing
}

func (c *Client) appCredentials(env environ.Env) (*credentials, error) {
	pem := []byte(strings.ReplaceAll(env["GH_APP_PRIVATE_KEY"], `\n`, "\n"))
	if file := env["GH_APP_PRIVATE_KEY_FILE"]; file != "" {
		var err error
		if pem, err = os.ReadFile(file); err != nil {
			return nil, fault.New(fault.Usage, "GH_APP_PRIVATE_KEY_FILE: %v", err)
		}
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	if err != nil {
		return nil, fault.New(fault.Usage, "GH_APP_ID is set, but there is no valid key: set GH_APP_PRIVATE_KEY_FILE to the App's .pem file")
	}
	id := strings.TrimSpace(env["GH_APP_ID"])
	return &credentials{source: "the GitHub App in GH_APP_ID", fetch: func(ctx context.Context) (string, time.Time, error) {
		token, err := c.installationToken(ctx, id, key)
		return token.GetToken(), token.GetExpiresAt().Time, err
	}}, nil
}

// installationToken makes the only request that is not a GET. It has a client
// of its own, which never holds a token that could change a repository.
func (c *Client) installationToken(ctx context.Context, appID string, key *rsa.PrivateKey) (*gogithub.InstallationToken, error) {
	now := time.Now()
	claims := jwt.MapClaims{"iss": appID, "iat": now.Add(-time.Minute).Unix(), "exp": now.Add(9 * time.Minute).Unix()}
	if number, err := strconv.ParseInt(appID, 10, 64); err == nil { // older servers take no client id
		claims["iss"] = number
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	if err != nil {
		return nil, fmt.Errorf("sign in as the GitHub App: %w", err)
	}
	app, err := c.newAPI(c.network, gogithub.WithAuthToken(signed))
	if err != nil {
		return nil, err
	}
	installation, reply, err := app.Apps.GetRepositoryInstallation(ctx, c.repo.Owner, c.repo.Name)
	if reply != nil && reply.StatusCode == http.StatusNotFound {
		return nil, &Error{Kind: NoAccess, Cause: "the GitHub App is not installed on " + c.repo.String(), Remedy: "install it there, or check the repository's name"}
	} else if err != nil {
		return nil, err
	}
	token, _, err := app.Apps.CreateInstallationToken(ctx, installation.GetID(), &gogithub.InstallationTokenOptions{Repositories: []string{c.repo.Name}})
	return token, err
}

// CredentialSource says which credentials the caller has for the configured
// host, and that host. It sends nothing, so it cannot tell whether they are valid.
func CredentialSource(ctx context.Context, settings Settings) (source, host string, err error) {
	c, err := NewClient(Repo{Owner: "any", Name: "any"}, settings)
	if err != nil {
		return "", "", err
	}
	if c.credentials.stored {
		_, err = c.credentials.get(ctx)
	}
	return c.credentials.source, c.site.host, err
}
