"""`azdrift sandbox change` causes drift in a running sandbox, as a named user of the Azure portal."""

import argparse
import json

from azdrift.cli.output import print_json
from azdrift.model.errors import InputError
from azdrift.sandbox.edits import BodyEdit
from azdrift.sandbox.portal import Portal, PortalError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("resource", metavar="RESOURCE", help="a name or an ID; for a child, such as NSG/securityRules/RULE")
    add(
        "edits",
        nargs="*",
        metavar="PATH=VALUE",
        help="a value in the ARM body, such as tags.env=test; PATH:=JSON sets JSON, and PATH:=null removes;"
        " with none, the body is printed",
    )
    add(
        "--as",
        dest="user",
        default="alex@example.com",
        metavar="USER",
        help="who makes the change (default: %(default)s)",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--create", action="store_true", help="make the resource from these values alone")
    add("--delete", action="store_true", help="delete the resource")


def run(args: argparse.Namespace) -> int:
    if args.delete and args.edits:
        raise InputError("--delete takes no PATH=VALUE")
    try:
        edits = [BodyEdit.parse(word) for word in args.edits]
        portal = Portal(args.user)
        path = portal.find(args.resource)
        body = {} if args.create else portal.read(path)
        if args.delete:
            portal.delete(path)
            print(f"{args.user} deleted {path.name} in the portal.")
        elif edits or args.create:
            values = [edit.apply(body) for edit in edits]
            portal.write(path, body)
            print(f"{args.user} {'created' if args.create else 'changed'} {path.name} in the portal.")
            for edit, (old, new) in zip(edits, values, strict=True):
                print(f"  {edit.path}: {json.dumps(old)} -> {json.dumps(new)}")
        else:
            print_json(body)
    except (PortalError, ValueError) as error:
        raise InputError(str(error)) from None
    return 0
