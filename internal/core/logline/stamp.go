package logline

// TrimStamp removes the time that a CI system or a tool such as ts put before a
// clean line, and one space after it.
func TrimStamp(line []byte) []byte {
	if len(line) < len("00:00:00") {
		return line
	}
	const github = len("2006-01-02T15:04:05.0000000Z")
	if len(line) > github && line[github] == ' ' && line[github-1] == 'Z' && line[19] == '.' && line[10] == 'T' && line[4] == '-' {
		return line[github+1:]
	}
	n, bracket := 0, line[0] == '['
	if bracket {
		n++
	}
	switch {
	case fits(line[n:], "0000-00-00?"):
		n += len("0000-00-00T")
	case line[n]-'A' < 26 && fits(line[n:], "??? ?0 "):
		n += len("Jan 02 ")
	}
	if !fits(line[n:], "00:00:00") {
		return line
	}
	n += len("00:00:00")
	if n < len(line) && (line[n] == '.' || line[n] == ',') {
		for n++; n < len(line) && line[n]-'0' <= 9; {
			n++
		}
	}
	switch {
	case fits(line[n:], "Z"):
		n++
	case fits(line[n:], "+00:00"), fits(line[n:], "-00:00"):
		n += len("+00:00")
	}
	if bracket {
		if !fits(line[n:], "]") {
			return line
		}
		n++
	}
	switch {
	case n == len(line):
		return line[n:]
	case line[n] != ' ':
		return line
	case fits(line[n:], " 00O") || fits(line[n:], " 00E"): // GitLab's stream number
		return line[min(len(line), n+len(" 00O ")):]
	}
	return line[n+1:]
}

// fits reports whether text starts like form, in which 0 is any digit and ? any byte.
func fits(text []byte, form string) bool {
	if len(text) < len(form) {
		return false
	}
	for i := range len(form) {
		if c := text[i]; form[i] != c && form[i] != '?' && (form[i] != '0' || c-'0' > 9) {
			return false
		}
	}
	return true
}
