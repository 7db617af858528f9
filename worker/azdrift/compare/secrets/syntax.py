"""Holds the pieces of shell, PowerShell and cmd syntax that the patterns share."""

# The start and the end of a secret within a text.
SecretSpan = tuple[int, int]

# A quote that is never closed runs to the end, since we cannot tell where it was meant to stop.
QUOTED = "|".join((r'\\{1,8}+"[^"]*+"?', r'"(?:[\\`].|[^"])*+"?', r"'[^']*+'?"))
_GROUPED = r"\([^()\n]*+\)"
# One word of a command line.
ARGUMENT = rf"(?:{QUOTED}|{_GROUPED}|[\\`^] |[^\s\"'])++"
# What stands between two words, a continued line included.
GAP = r"(?:[ \t]|[\\`^]\r?\n)++"
# Further words of the same command.
LATER = r"[^|;&\n]{0,200}?"
