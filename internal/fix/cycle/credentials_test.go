package cycle

import (
	"bytes"
	"strings"
	"testing"
)

const madeUpKey = "0f3a9c1e7b2d4e8a9c551d2e3f4a5b6c"

func credentialsOf(name, content string) []credential {
	text := []byte(strings.ReplaceAll(content, "KEY32", madeUpKey))
	return credentials(kindOf(name, text), text)
}

func TestCredentialsAreFoundByWhatAFileHolds(t *testing.T) {
	for _, file := range [][2]string{
		{".npmrc", "//registry.example/:_authToken=0f3a9c1e-7b2d-4e8a-9c55-1d2e3f4a5b6c"},
		{"web/.npmrc", "_auth = YWxpY2U6b3BlbnNlc2FtZQ=="},
		{"tests/.npmrc", "//registry.example/:_password=\"b3BlbnNlc2FtZQ==\""},
		{".yarnrc", `"//registry.example/:_authToken" "KEY32"`},
		{".yarnrc.yml", "npmAuthToken: KEY32"},
		{".envrc", "export DB_PASSWORD=Xy7Qw9Zp2Lk8"},
		{".envrc", "export DB_PASSWORD='correct horse battery'"},
		{".envrc", "export DB_PASSWORD='$Xy7(Qw9Zp2Lk8'"},
		{".envrc.local", "export STRIPE_KEY=KEY32"},
		{".envrc", "export DATABASE_URL=postgres://app:opensesame@db.internal/app"},
		{".pypirc", "[pypi]\nusername = alice\npassword = opensesame"},
		{".netrc", "machine git.example login alice password opensesame"},
		{"logins", "machine git.example\n\tlogin alice\n\tpassword\topensesame"},
		{".git-credentials", "https://alice:opensesame@git.example"},
		{".git-credentials", "https://KEY32@git.example"},
		{".pgpass", "db.internal:5432:*:alice:opensesame"},
		{".my.cnf", "[client]\npassword=opensesame"},
		{".aws/credentials", "aws_secret_access_key = wJ4lrXUtnF3MI/K7MDeNG/bPxRf1CYq8Zk2Lm9Tt"},
		{".docker/config.json", `{"auths": {"registry.example": {"auth": "YWxpY2U6WHk3UXc5WnAyTGs4"}}}`},
		{".claude/settings.local.json", `{"env": {"SERVICE_TOKEN": "KEY32"}}`},
		{".mcp.json", `{"headers": {"Authorization": "Bearer KEY32"}}`},
		{".mcp.json", `{"args": ["--api-key", "KEY32"]}`},
		{"settings.xml", "<server><password>Winter2031!</password></server>"},
		{"NuGet.config", `<add key="ClearTextPassword" value="Xy7Qw9Zp2Lk8" />`},
		{"appsettings.json", `{"Db": "Server=db;User Id=sa;Password=Xy7Qw9Zp2Lk8;"}`},
		{"gradle.properties", "signing.password=Winter2031"},
		{"config/database.yml", "production:\r\n  password: Xy7Qw9.Zp2Lk8\r\n"},
		{"prod.tfvars", `db_password = "Xy7Qw9Zp2Lk8"`},
		{"pip.conf", "index-url = https://alice:Winter2031@packages.example/simple"},
		{"deploy.sh", "curl -H 'X-Api-Key: KEY32' https://api.example"},
		{"Dockerfile", "ENV API_TOKEN KEY32"},
		{"app/settings.py", `API_KEY = "KEY32"`},
		{"db.js", `connect("mongodb://app:Xy7Qw9Zp2Lk8@db.internal")`},
	} {
		if len(credentialsOf(file[0], file[1])) == 0 {
			t.Errorf("found nothing in %q", file)
		}
	}
}

func TestWhatOnlyResemblesACredentialIsLetThrough(t *testing.T) {
	for _, file := range [][2]string{
		{".npmrc", "registry=https://registry.example/\nalways-auth=true\n//registry.example/:_authToken=${NPM_TOKEN}"},
		{".npmrc", "# the token belongs in your own file\n//registry.example/:_authToken=YOUR_TOKEN_HERE"},
		{".envrc", "use flake\nexport API_TOKEN=$(pass show api)\nexport DB_PASSWORD=\"$OTHER\"\nexport TOKEN_FILE=~/.token"},
		{".envrc", "export PGPASSWORD=postgres\nexport API_TOKEN=op://vault/item/field\nexport A_TOKEN=$lower_case"},
		{".envrc", "export DATABASE_URL=postgres://app:app@localhost/app\n# password: whichever you were given"},
		{".envrc.example", "export DB_PASSWORD=opensesame"},
		{".gitignore", "secrets/\n*.key\ncredentials.json"},
		{".gitattributes", "secret filter=git-crypt diff=git-crypt"},
		{".gitmodules", "url = ssh://git@git.example/auth.git"},
		{"compose.yml", "POSTGRES_PASSWORD: password123\nURL: postgres://user:secret@db/app\nsecret: oauth2-proxy"},
		{".github/workflows/ci.yml", "id-token: write\ntoken: ${{ secrets.TOKEN }}\nkey: KEY32"},
		{"package.json", `{"jsonwebtoken": "^9.0.2", "registry-auth-token": "5.0.0-beta1"}`},
		{"locales/de.json", `{"password": "Kennwort", "token": "Zugangstoken 2"}`},
		{"site.json", `{"publicKey": "KEY32"}`},
		{"login.py", "login(password=form.password2)\ntoken = base64url_decode(raw)\nPASSWORD = \"hunter22\""},
		{"auth.go", `token := oauth2Config.AccessToken2` + "\n" + `url := "https://%s:%s@host"`},
		{"auth_test.go", `token := "KEY32"`},
		{"tests/fixtures/user.json", `{"password": "Xy7Qw9Zp2Lk8"}`},
		{"README.md", "Set `DB_PASSWORD=Winter2031`, or use https://user:password@host."},
		{"logo.png", "\x00password=KEY32"},
	} {
		if found := credentialsOf(file[0], file[1]); len(found) > 0 {
			t.Errorf("found %+v in %q", found, file)
		}
	}
}

func FuzzCredentialsStandOnTheirLines(f *testing.F) {
	f.Add("a\npassword = opensesame\nhttps://a:Xy7Qw9Zp2Lk8@b token token=token")
	f.Fuzz(func(t *testing.T, content string) {
		lines := bytes.Split([]byte(content), []byte("\n"))
		for _, kind := range []fileKind{personal, settings, source} {
			for _, found := range credentials(kind, []byte(content)) {
				if found.value == "" || !bytes.Contains(lines[found.line-1], []byte(found.value)) {
					t.Errorf("found %+v", found)
				}
			}
		}
	})
}
