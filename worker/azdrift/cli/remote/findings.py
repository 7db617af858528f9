"""`azdrift findings` lists, shows and accepts the findings of a running `serve`."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from azdrift.cli.markdown import print_markdown
from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import (
    Verbs,
    add_filters,
    add_limit,
    add_matcher,
    duration,
    filters,
    matcher,
    moment,
)
from azdrift.cli.remote.output import agrees, as_json, table
from azdrift.cli.report import print_table
from azdrift.model.documents import DocumentError, JsonObject, parse_json
from azdrift.model.errors import InputError
from azdrift.unmanaged.verdicts import NO_STATE

# The IDs of this many findings fit in one request's body.
ACCEPTED_AT_ONCE = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = Verbs(parser)
    listing = verbs.add("list", "List findings (the default)", _list, "table", "json", "markdown")
    add_filters(listing, "open")
    listing.add_argument(
        "--sort", choices=("severity", "newest", "oldest", "updated", "address"), default="severity"
    )
    add_limit(listing, None)
    showing = verbs.add("show", "Show one with its advice, timeline, notices and tickets", _show)
    showing.add_argument("id", metavar="FINDING")
    accepting = verbs.add("accept", "Quiet findings until their changes differ", _accept)
    add_matcher(accepting)
    accepting.add_argument("--all", action="store_true", help="every open finding, as a baseline")
    accepting.add_argument(
        "--from",
        dest="listing",
        type=Path,
        metavar="FILE",
        help="exactly the findings and changes in this output of `findings --format json`",
    )
    accepting.add_argument(
        "--sequence", type=int, metavar="N", help="accept one finding only as `show` gave it"
    )
    accepting.add_argument("--dry-run", action="store_true", help="only list them")
    end = accepting.add_mutually_exclusive_group()
    end.add_argument("--for", dest="seconds", type=duration, metavar="DURATION", help="expire after, as 7d")
    end.add_argument("--until", type=moment, metavar="TIME", help="expire at, as 2027-01-04T08:00 in UTC")
    undoing = verbs.add("unaccept", "Take back an acceptance, or a whole baseline", _unaccept)
    undoing.add_argument("id", metavar="ID", help="of a finding or a baseline")
    verbs.add("baselines", "List the baselines that can be undone", _baselines)
    verbs.add("summary", "Count the open findings, and each day's", _summary)
    add_limit(verbs.add("noisy", "Offer what drifts most often as ignore rules", _noisy), 10)


def _list(api: Api, args: argparse.Namespace) -> None:
    page = api.pages("findings", args.limit, sort=args.sort, details=True, **filters(args))
    if args.only_state and not page["findings"]:
        _require_states(api, args.only_state)
    if args.format == "markdown":
        print_markdown({"findings": list(map(_for_reading, page["findings"]))})
        if page["next"]:
            say("", f"And {page['total'] - len(page['findings'])} more.")
    elif not as_json(args, page):
        rows = [
            finding
            | {
                "by": (finding["actor"] or {}).get("name"),
                "standing": finding["resolution"] or _standing(finding["standing"]),
            }
            for finding in page["findings"]
        ]
        table(
            rows,
            ("id", "severity", "kind", "address", "state", "by", "updated_at", "standing"),
            "No findings.",
        )
        if page["next"]:
            say(f"and {page['total'] - len(rows)} more")


def _require_states(api: Api, names: list[str]) -> None:
    """Refuses a state name that the server does not know, which would pass for a state with no drift."""
    known = {NO_STATE, *(state["state"] for state in api.get("states")["states"])}
    for name in names:
        if name not in known:
            raise InputError(f"--state {name}: give a name in full, as `azdrift states` shows it")


def _for_reading(finding: JsonObject) -> JsonObject:
    """Drops a resolved finding's advice, which could undo or delete what has since been adopted."""
    return finding if finding["status"] == "open" else finding | {"advice": None}


def _standing(standing: dict[str, object]) -> str:
    return ", ".join(name.removesuffix("_until") for name, value in standing.items() if value)


def _show(api: Api, args: argparse.Namespace) -> None:
    finding = api.get("findings/{}", args.id)
    if as_json(args, finding):
        return
    print_table({"findings": [_for_reading(finding)]}, several_states=True)
    say("", f"Resource: {finding['resource_id']}", *filter(None, finding["links"].values()))
    if silence := finding["standing"]["silenced"]:
        say(f"Silenced until {silence['ends_at']} by {silence['author']} ({silence['id']})")
    if acceptance := finding["standing"]["accepted"]:
        until = f" until {acceptance['expires_at']}" if acceptance["expires_at"] else ""
        say(f"Accepted{until} by {acceptance['author']}")
    elif finding["status"] == "open":
        as_shown = f"{finding['id']} --sequence {finding['sequence']}"
        say(f"To accept it as shown: azdrift findings accept {as_shown} --reason REASON")
    for name, columns in (
        ("history", ("at", "event", "author", "reason")),
        ("notices", ("id", "receiver", "type", "status", "error")),
        ("tickets", ("receiver", "key", "status", "url")),
    ):
        if finding[name]:
            say("", name.title())
            table(finding[name], columns, "")


def _accept(api: Api, args: argparse.Namespace) -> None:
    body = {"reason": args.reason, "dry_run": args.dry_run, "seconds": args.seconds, "expires_at": args.until}
    body["as_baseline"] = not args.ids
    choices = _choices(api, args)
    if (args.all or args.match) and not args.dry_run and sys.stdin.isatty() and sys.stderr.isatty():
        choices = _confirmed(api.post("acceptances", body=body | choices[0] | {"dry_run": True})["findings"])
    answers, baseline = [], None
    for choice in choices:
        answers.append(api.post("acceptances", body=body | choice | {"baseline": baseline}))
        baseline = answers[-1]["baseline"]
    accepted = [finding for answer in answers for finding in answer["findings"]]
    skipped = [finding_id for answer in answers for finding_id in answer["skipped"]]
    result = {"accepted": len(accepted), "dry_run": args.dry_run, "findings": accepted, "skipped": skipped}
    if not as_json(args, result | {"baseline": baseline}):
        _list_to_accept(accepted)
        say(f"{'Would accept' if args.dry_run else 'Accepted'}: {len(accepted)}")
        if baseline:
            print(f"To undo this: azdrift findings unaccept {baseline}", file=sys.stderr)
        if args.ids and not (args.seconds or args.until):
            for finding_id in (one["id"] for one in accepted if one["absorbed"]):
                print(f"{finding_id} is absorbed, so accepting closes it for good.", file=sys.stderr)
    if skipped:
        raise InputError(f"not accepted, since changed or resolved after you saw them: {', '.join(skipped)}")


def _list_to_accept(findings: list[JsonObject]) -> None:
    rows = [one | {"paths": ", ".join(change["path"] for change in one["changes"])} for one in findings]
    # Scripts read the count from standard output.
    with redirect_stdout(sys.stderr):
        table(rows, ("id", "severity", "kind", "address", "state", "paths"), "Nothing new to accept.")


def _confirmed(findings: list[JsonObject]) -> list[JsonObject]:
    """Shows the findings to the person at the terminal, and chooses exactly those if they agree."""
    if findings:
        _list_to_accept(findings)
        if not agrees(f"Accept these {len(findings)} as shown?"):
            raise InputError("nothing was accepted")
    return _exactly([(one["id"], one["sequence"]) for one in findings])


def _exactly(shown: list[tuple[str, int]]) -> list[JsonObject]:
    """Splits pairs of a finding's ID and its sequence into the choices of as many requests as they need."""
    starts = range(0, len(shown), ACCEPTED_AT_ONCE)
    return [{"findings": dict(shown[start : start + ACCEPTED_AT_ONCE])} for start in starts]


def _choices(api: Api, args: argparse.Namespace) -> list[JsonObject]:
    """Returns the part of each request that says which findings to accept."""
    conditions = matcher(args)
    if [bool(conditions), args.all, bool(args.listing)].count(True) != 1:
        raise InputError("name findings or give --match or --from, or else --all")
    # In a matcher, a mistyped ID would merely fit nothing.
    for finding in args.ids:
        if api.get("findings/{}", finding)["status"] != "open":
            raise InputError(f"{finding} is resolved")
    if args.sequence is not None:
        if len(args.ids) != 1 or args.match:
            raise InputError("--sequence goes with the ID of one finding")
        return [{"findings": {args.ids[0]: args.sequence}}]
    if args.listing:
        return _exactly(_open_in(args.listing))
    return [{"matcher": conditions}]


def _open_in(listing: Path) -> list[tuple[str, int]]:
    """Reads the ID and the sequence of each open finding from a saved list."""
    try:
        document: Any = parse_json(listing.read_bytes())
        found = [one for one in document["findings"] if one.get("status") != "resolved"]
        return [(str(one["id"]), int(one["sequence"])) for one in found]
    except OSError as error:
        raise InputError(f"{listing}: {error.strerror}") from None
    except (DocumentError, AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{listing}: is not the output of `azdrift findings --format json`") from None


def _unaccept(api: Api, args: argparse.Namespace) -> None:
    if args.id.startswith("b_"):
        undone = api.delete("baselines/{}", args.id)
        if not as_json(args, undone):
            say(f"{undone['id']} is undone. No longer accepted: {undone['withdrawn']}")
    elif not as_json(args, finding := api.delete("findings/{}/acceptance", args.id)):
        say(f"{finding['id']} is no longer accepted.")


def _baselines(api: Api, args: argparse.Namespace) -> None:
    answer = api.get("baselines")
    if not as_json(args, answer):
        columns = ("id", "findings", "accepted_at", "expires_at", "author", "reason")
        table(answer["baselines"], columns, "No baselines.")


def _summary(api: Api, args: argparse.Namespace) -> None:
    summary = api.get("summary")
    if not as_json(args, summary):
        say(f"Open: {summary['open']}")
        for name in ("severity", "kind", "owner"):
            if summary[name]:
                say(f"By {name}: " + ", ".join(f"{key} {count}" for key, count in summary[name].items()))
        say("")
        table(summary["days"][-7:], ("day", "opened", "resolved", "open"), "")


def _noisy(api: Api, args: argparse.Namespace) -> None:
    noisy = api.get("noisy-paths", limit=args.limit)
    if not as_json(args, noisy):
        rules = "\n".join(path["rule"] for path in noisy["paths"])
        say(*(rules or "# No path has drifted more than once.").rstrip().split("\n"))
