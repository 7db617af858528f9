"""Internal. Settings from flags, `AZDRIFT_*` variables and `azdrift.toml`, in that order of precedence."""
