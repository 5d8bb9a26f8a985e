package rules

// causeRules hold causes that any tool may report, in the words of the system or of a common library.
var causeRules = []Rule{
	{
		Name: "disk full", Kind: DiskFull, Strength: Cause,
		Keys:    []string{"No space left on device", "ENOSPC", "Disk quota exceeded", "database or disk is full", "have enough free space", "running out of disk space", "not enough space on the disk"},
		Example: "tar: write error: No space left on device",
	},
	{
		Name: "out of memory", Kind: OutOfMemory, Strength: Cause,
		Keys:    []string{"out of memory", "OutOfMemoryError", "Cannot allocate memory", "OOMKilled", "std::bad_alloc", "signal: 9,", "signal 9 ", "signal: killed", "Killed signal terminated", "Allowed memory size of", "MemoryError", "daemon disappeared unexpectedly", "virtual memory exhausted", "memory allocation of ", "paging file is too small"},
		Example: "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory",
	},
	{
		Name: "killed", Kind: OutOfMemory, Strength: Cause,
		Keys: []string{"Killed"}, Head: `^Killed(?:: 9)?$|\d+ Killed\b|\] Killed$`,
		Example: "Killed",
	},
	{
		Name: "missing image", Kind: dependency, Strength: Cause,
		Keys: []string{"manifest unknown", "manifest for ", "pull access denied", "invalid reference format", "no match for platform in manifest", "no matching manifest for", "InvalidImageName", "code = NotFound desc"}, Unless: `[Ff]or \S+ (?:already|pushed)|ing manifest for`,
		Example: "Error response from daemon: manifest for shop:9 not found: manifest unknown",
	},
	{
		Name: "storage limit", Kind: storageLimit, Strength: Cause,
		Keys:    []string{"Request Entity Too Large", "too large archive", "Payload Too Large", "storage quota has been hit", "exceeds GitHub's file size limit"},
		Example: "Failed to CreateArtifact: Artifact storage quota has been hit.",
	},
	{
		Name: "runner lost", Kind: Runner, Strength: Cause,
		Keys: []string{
			"received a shutdown signal", "lost communication with the server", "Job failed (system failure)", "Cannot connect to the Docker daemon",
			"Job failed: failed to pull image", "Agent went offline", "ChannelClosedException", "Could not get lock /var/lib",
			"Job failed: pod ", "Job failed: aborted", "Job failed: prepare environment", "ERROR: Preparation failed", "error during connect: ",
			"ld terminated with signal 7", "Input/output error", "Stale file handle", "invalid signature was encountered", "Text file busy",
			".lock': File exists", "Could not get lock /var/cache", "Unable to acquire the dpkg", "Timeout waiting to lock", "Device or resource busy", "EBUSY", "being used by another process",
			"Resource temporarily unavailable", "address already in use", "port is already allocated", "signal: 7, SIGBUS", "The node was low on resource", "was not acquired by Runner",
			"shallow file has changed since",
		},
		Example: "##[error]The runner has received a shutdown signal.",
	},
	{
		Name: "damaged cache", Kind: staleCache, Strength: Cause,
		Keys: []string{
			"found invalid metadata files", "unstable fingerprints", "corrupt metadata encountered", "file truncated", "zip END header not found", "error in opening zip file", "invalid LOC header",
			"Could not read workspace metadata", "gzip: stdin: unexpected end", "Unexpected EOF in archive", "index file corrupt", "inflate: data stream error", "invalid index-pack output",
		},
		Example: "gzip: stdin: unexpected end of file\ntar: Child returned status 1\ntar: Error is not recoverable: exiting now",
	},
	{
		Name: "crash", Kind: Crash, Strength: Cause,
		Keys:    []string{"Segmentation fault", "SIGSEGV", "(core dumped)", "SIGABRT", "Illegal instruction", "Bus error", "Access violation", "Abort trap"},
		Hint:    "The process crashed. Run it under a debugger, such as `gdb --args COMMAND`, for a stack trace.",
		Example: "Segmentation fault (core dumped)",
	},
	{
		Name: "job timeout", Kind: jobTimeout, Strength: Cause,
		Keys:    []string{"exceeded the maximum execution time", "exceeded the maximum time limit", "No output has been received in", "execution took longer than", "' has timed out after", "action has timed out", "Build timed out", "Too long with no output"},
		Example: "##[error]The action 'Test' has timed out after 10 minutes.",
	},
	{
		Name: "cancelled", Kind: cancelled, Strength: Cause,
		Keys: []string{"The operation was canceled", "Job failed: canceled"}, Head: `^(?:The operation was canceled\.|ERROR: Job failed: canceled)$`,
		Example: "##[error]The operation was canceled.",
	},
	{
		Name: "rate limit", Kind: rateLimit, Strength: Cause,
		Keys:    []string{"rate limit exceeded", "toomanyrequests", "Too Many Requests", "secondary rate limit", "error: 429"},
		Example: "toomanyrequests: You have reached your pull rate limit.",
	},
	{
		Name: "credentials", Kind: credentials, Strength: Cause,
		Keys: []string{
			"Permission denied (publickey", "Resource not accessible by", "Bad credentials", "Authentication failed", "401 Unauthorized", "403 Forbidden", "HTTP 401", "HTTP 403",
			"error: 401", "error: 403", "could not read Username", "access denied", "authentication required", "code E401", "ENEEDAUTH", "Host key verification failed", "not authorized to",
			"status code: 401", "status code: 403", "status: 401", "status: 403", "status code 401", "status code 403", "Write access to repository not granted", "insufficient_scope",
			"Input required and not supplied", "Username and password required", "Could not load credentials", "Unable to locate credentials", "Token required ", "denied: permission_denied", "denied: installation not",
		},
		Example: "git@example.com: Permission denied (publickey).",
	},
	{
		Name: "permission", Kind: Permission, Strength: Cause,
		Keys:    []string{"Permission denied", "EACCES", "Operation not permitted", "Read-only file system"},
		Example: "sh: 1: ./build.sh: Permission denied",
	},
	{
		Name: "connection", Kind: unreachable, Strength: Cause,
		Keys:    []string{"ECONNREFUSED", "Connection refused", "certificate verify failed", "x509: certificate", "certificate has expired", "SSL certificate problem"},
		Example: "psql: connection to server at \"localhost\" failed: Connection refused",
	},
	{
		Name: "network", Kind: network, Strength: Cause,
		Keys: []string{
			"Could not resolve host", "Temporary failure in name resolution", "Temporary failure resolving", "no such host", "EAI_AGAIN", "getaddrinfo ENOTFOUND", "UnknownHostException",
			"ECONNRESET", "ETIMEDOUT", "ESOCKETTIMEDOUT", "socket hang up", "Connection reset", "Connection timed out", "Connect timed out", "Connect timeout", "Read timed out", "i/o timeout",
			"Operation timed out", "handshake timeout", "network is unreachable", "No route to host", "Empty reply from server", "remote end hung up", "early EOF", "RPC failed; ",
			"Bad Gateway", "Service Unavailable", "Gateway Time", "500 Internal Server Error", "HTTP 500", "HTTP 502", "HTTP 503", "HTTP 504", "returned error: 50", "HTTP response: 50", "status code 50",
			"Failed to connect to", "Could not connect to", "SSL connect error", "Client.Timeout exceeded", "network error", "network failure", "unexpected disconnect", "Timeout was reached", "transfer closed with", "Failure when receiving data", "GnuTLS recv error", "SSL_ERROR_SYSCALL",
			"Connection closed by", "connection closed before", "server misbehaving", "IncompleteRead", "unexpected http status: 5", "HTTP error 50", "Server error: 50", "status 50", "got 50", "Hash Sum mismatch", "INTERNAL_ERROR; received", "failed to fetch `http", "Failed to fetch http", "failed to do request",
			"HTTP response: 52", "Internal Server Error", "Request timeout: ", "HTTP2 framing layer", "stream was not closed cleanly", "error sending request for url", "Couldn't resolve host", "Couldn't connect to server",
			"Name or service not known", "Could not fetch content descriptor", "blob upload unknown", "blob upload invalid", `": EOF`, `": unexpected EOF`, "net/http: request canceled", "Remote end closed connection",
			"Connection aborted", "Connection broken", "Premature end of Content-Length", "Remote host terminated the handshake", "SocketTimeoutException", "UND_ERR_CONNECT_TIMEOUT",
			"Transferred a partial file", "Operation too slow", "Mirror sync in progress", "trouble with your network", "Something went wrong while executing your query",
			"Failed sending data to the peer", "Send failure: ", "Recv failure: ", "status code: 50", "502 Proxy Error", "download failed after ",
		},
		Unless:  `\b404 +Not Found`,
		Example: "curl: (6) Could not resolve host: example.com",
	},
	{
		Name: "command not found", Kind: CommandNotFound, Strength: Cause,
		Keys:    []string{"not found", "is not recognized as", "not installed", "Unable to locate executable", "env: "},
		Head:    `(?i)command (?:"\S+" )?not found|sh: (?:\d+: |line \d+: )?\S+: not found$|is not recognized as |executable file not found|(?:program |: )'\S+' is (?:currently )?not installed|Unable to locate executable|env: \S+: No such file`,
		Example: "/bin/sh: 1: pnpm: not found",
	},
	{
		Name: "dependency", Kind: dependency, Strength: Cause,
		Keys: []string{
			"Could not resolve dependencies", "Could not resolve all ", "could not be resolved", "Could not find artifact", "unresolved dependency", "failed to select a version", "no matching package named",
			"Unable to locate package", "has no installation candidate", "unmet dependencies", "Could not find gem", "could not find compatible versions", "error while loading shared libraries",
			"needs to be updated but --locked", "cannot update the lock file", "lockfile at `uv.lock` needs", "changed significantly since poetry.lock", "Unable to resolve action",
			"Dependencies lock file is not found", "  404  Not Found [IP",
		},
		Example: "E: Unable to locate package libfoo-dev",
	},
	{
		Name: "merge conflict", Kind: conflict, Strength: Cause,
		Keys: []string{"CONFLICT (", "<<<<<<< "}, Head: `(?P<msg>CONFLICT \(.*?(?:Merge conflict in (?P<file>\S+))?)$|<<<<<<< `,
		Example: "CONFLICT (content): Merge conflict in go.mod",
	},
	{
		Name: "syntax", Kind: Build, Strength: Cause,
		Keys: []string{"SyntaxError", "syntax error", "IndentationError", "TabError: ", "Transform failed with ", "ParseError: "}, Unless: `JSON`,
		Example: "lib/cart.rb:9: syntax error, unexpected end-of-input",
	},
	{
		Name: "git", Kind: checkout, Strength: Cause,
		Keys:    []string{"couldn't find remote ref", "not found in upstream", "reference is not a tree", "not a git repository", "dubious ownership", "fatal: bad ", "fatal: ambiguous argument", "not our ref", "Object does not exist on the server", "over its data quota", "exceeded its LFS budget"},
		Example: "fatal: couldn't find remote ref refs/heads/gone",
	},
	{
		Name: "timeout", Kind: Timeout, Strength: Cause,
		Keys: []string{"timed out", "deadline exceeded", "timeout"}, Head: `(?i)\btimed out\b|deadline exceeded|\btimeout(?: of \d|,| exceeded| reached| expired|$)|exceeded timeout`, Unless: `(?i)[-=_.]timeout|timeout=|with (?:a )?timeout of|\[debug\]`,
		Example: "Error: timed out waiting for the condition",
	},
}
