"""Plays the demo's three steps. All that it shows comes from the running watcher."""

import sys
import time

from azdrift.cli.demo_stage import Stage, stage
from azdrift.cli.output import BLANK, StyledLine, print_lines, say, styled
from azdrift.cli.report import finding_lines
from azdrift.cli.wording import by
from azdrift.model.documents import JsonObject
from azdrift.sandbox import Caller, demo_estate
from azdrift.settings.rules import noise_rules

_CHECKED = "checked; nothing new"
SAM = Caller("sam@example.com", client_id="04b07795-8ddb-461a-bbee-02f9e1bf7b46")


def tell() -> None:
    print_lines([styled("Starting azdrift serve beside a local stand-in for Azure...", "dim")])
    with stage({"shop.tfstate": demo_estate.state()}, [demo_estate.scale_set()]) as ready:
        always_set_aside = ready.wait_for(_CHECKED)["set_aside"]
        say("It watches one scale set. The first sweep found no drift.")
        respelled = demo_estate.PACKAGE_URL.replace("15:10:38", "15%3A10%3A38")

        _step("1. Alex points the DSC extension at another script, in the portal.")
        began = time.monotonic()
        ready.sandbox.put(demo_estate.scale_set(script="other.ps1"))
        opened = _notice(ready, "finding.opened", began)
        _show(*finding_lines(opened | {"actor": None}), styled(f"  {by(opened['actor'])}"))

        _step("2. Sam saves the extension again, and a tool respells its SAS token: %3A for each colon.")
        ready.sandbox.put(demo_estate.scale_set(script="other.ps1", package_url=respelled), SAM)
        # With a provider installed, a check that no event caused can come first, to add the impact.
        while not (checked := ready.wait_for(_CHECKED))["event_id"]:
            pass
        set_aside = checked["set_aside"]
        _show(styled("No alert: the change is harmless. The check set aside:", "green"))
        for path, rule in sorted(set_aside.items() - always_set_aside.items()):
            _show(styled(f"  {path}"), styled(f"      rule {rule}: {noise_rules()[rule]}"))

        _step("3. Alex reverts the script.")
        began = time.monotonic()
        ready.sandbox.put(demo_estate.scale_set(package_url=respelled))
        resolved = _notice(ready, "finding.resolved", began)
        _show(styled(f"{resolved['address']} matches its state again, {by(resolved['resolved_by'])}"))
    say("", "To look around its page: azdrift demo --keep")
    print_lines([styled("Next, with your own state: azdrift scan --state terraform.tfstate", "bold")])


def _step(title: str) -> None:
    # The pause gives someone who is watching the time to read.
    time.sleep(1.5 if sys.stdout.isatty() else 0.3)
    print_lines([BLANK, styled(title, "bold")])


def _notice(ready: Stage, notice_type: str, began: float) -> JsonObject:
    finding: JsonObject = ready.wait_for(notice_type)["data"]
    milliseconds = (time.monotonic() - began) * 1000
    _show(styled(f"The webhook received {notice_type} after {milliseconds:.0f} ms:", "magenta"))
    return finding


def _show(*lines: StyledLine) -> None:
    print_lines([*styled("   "), *line] for line in lines)
