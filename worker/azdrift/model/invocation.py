"""How Terraform is run for one state."""

from dataclasses import dataclass

DEFAULT_WORKSPACE = "default"


@dataclass(frozen=True, slots=True)
class Invocation:
    """All that a command needs, besides its verb, to act on the right state with the right variables."""

    # "terraform", "tofu" or "terragrunt".
    tool: str = "terraform"
    # The absolute path of the folder that the tool runs in. None if azdrift has no code, or only a manifest.
    folder: str | None = None
    # None if it is not known.
    workspace: str | None = None
    # Absolute paths, in the order of their `-var-file` flags.
    var_files: tuple[str, ...] = ()
    # The user's own command line, with `{verb}` and `{arguments}` in it.
    template: str | None = None
    # Why a command may run with other variables than the state was applied with. None if it will not.
    unknown_variables: str | None = "azdrift was not given the state's Terraform folder"
    # The state as `--state` names it, for a command that runs azdrift. None if the folder leads to it.
    state: str | None = None
    # If this is set, the commands are for another machine. Once the state has been read, each path within
    # this checkout is relative to it, and no longer absolute.
    checkout: str | None = None


# This applies to a state about which the settings say nothing.
UNTOLD = Invocation()
