"""Compares the operations of two specs: their access, parameters, bodies and statuses."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from .._openapi import Operation, SpecFile
from .changes import Change, short_digest
from .matching import Index, match_operations
from .parts import compare_deprecation, compare_part, fingerprint
from .sides import Side, Sides
from .traversal import Traversal


def compare(old: SpecFile, new: SpecFile, get_judge: Operation) -> list[Change]:
    """`get_judge` is that operation as our own spec has it."""
    matches = match_operations(old, new, get_judge)
    for match in matches:
        for operation in filter(None, match):
            operation.check()
    old_side, new_side = _side(old, get_judge), _side(new, get_judge)
    sent = Traversal(Sides(old_side, new_side, is_request=True))
    received = Traversal(Sides(old_side, new_side, is_request=False))
    ours = Index(old).find(get_judge)

    changes: list[Change] = []
    for before, after in matches:
        if before and after:
            prefix = f"{before.name} " if len(matches) > 1 else ""
            changes += _access(prefix, before, after, sent.sides)
            changes += _request(prefix, before, after, sent)
            changes += _responses(prefix, before, after, received)
        elif before:
            # With the one operation that matters gone, the gate would be green for ever.
            matters = before is ours or len(old.operations) == 1
            gone = Change("breaking", before.name, "the operation is gone")
            changes.append(gone._replace(can_be_accepted=not matters))
        elif after:
            digest = _operation_fingerprint(after, new_side)
            changes.append(Change("safe", after.name, "new operation", digest))
    return list(dict.fromkeys([*changes, *sent.changes(), *received.changes()]))


def _side(file: SpecFile, get_judge: Operation) -> Side:
    """A revision of our own spec is known by its `operationId`, which the generator insists on."""
    operation = Index(file).find(get_judge)
    is_ours = False
    if operation is not None and "operationId" in get_judge.own:
        is_ours = operation.own.get("operationId") == get_judge.own["operationId"]
    return Side(file.document, is_ours)


def _access(prefix: str, old: Operation, new: Operation, sides: Sides) -> Iterator[Change]:
    yield from compare_deprecation(old.name, old.own, new.own)
    if not sides.only_we_state(old.states_credentials(), new.states_credentials()):
        yield from _credentials(f"{prefix}security", old, new)
    yield from _servers(f"{prefix}servers", old, new)
    callbacks = new.own.get("callbacks")
    if callbacks != old.own.get("callbacks"):
        text = "changed, and the effect is not known here"
        yield Change("unjudged", f"{prefix}callbacks", text, short_digest(callbacks))


def _credentials(path: str, old: Operation, new: Operation) -> Iterator[Change]:
    before, after = old.credentials(), new.credentials()
    if before == after:
        return
    # Each side lists the sets of credentials that it accepts. A client may send any old set.
    is_still_enough = True
    for sent in before:
        if not any(needed <= sent for needed in after):
            is_still_enough = False
    text = f"was {_in_words(before)}, is now {_in_words(after)}"
    yield Change("safe" if is_still_enough else "breaking", path, text)


def _in_words(choices: set[frozenset[str]]) -> str:
    return " or ".join(sorted(" + ".join(sorted(choice)) or "nothing" for choice in choices))


def _servers(path: str, old: Operation, new: Operation) -> Iterator[Change]:
    before, after = old.servers(), new.servers()
    if old.bare_path != new.bare_path:
        # A prefix has moved between the path and the servers, so only their hosts can be compared.
        before, after = _hosts(before), _hosts(after)
    before, after = before - {""}, after - {""}
    if not before or not after:
        return  # A file that names no server says nothing of them.
    if before != after:
        text = f"was {' or '.join(sorted(before))}, is now {' or '.join(sorted(after))}"
        yield Change("safe" if before < after else "breaking", path, text)


def _hosts(urls: set[str]) -> set[str]:
    return {url.removesuffix(urlsplit(url).path) for url in urls}


def _request(prefix: str, old: Operation, new: Operation, sent: Traversal) -> Iterator[Change]:
    before, after = old.parameters(), new.parameters()
    for key, parameter in (after | before).items():
        path = f"{prefix}request.{parameter['in']}.{parameter['name']}"
        yield from compare_part(path, before.get(key), after.get(key), sent)
    yield from compare_part(f"{prefix}request.body", old.body(), new.body(), sent)


def _responses(
    prefix: str, old: Operation, new: Operation, received: Traversal
) -> Iterator[Change]:
    yield from _statuses(f"{prefix}responses", old, new, received.sides)
    before, after = old.responses(), new.responses()
    for status in before:
        if status not in after:
            continue
        path = f"{prefix}response.{status}"
        yield from compare_part(path, before[status], after[status], received)
        old_headers, new_headers = old.headers(status), new.headers(status)
        for name in old_headers | new_headers:
            is_our_guess = received.sides.only_we_state(name in old_headers, name in new_headers)
            if is_our_guess and not _is_success(status):
                continue
            header_path = f"{path}.header.{name}"
            yield from compare_part(
                header_path, old_headers.get(name), new_headers.get(name), received
            )


def _statuses(path: str, old: Operation, new: Operation, sides: Sides) -> Iterator[Change]:
    """The client reads any error status, but takes only the successes that it knows."""
    lost = sorted(old.responses().keys() - new.responses().keys())
    gained = sorted(new.responses().keys() - old.responses().keys())
    for statuses, is_gained in (lost, False), (gained, True):
        successes = [status for status in statuses if _is_success(status)]
        errors = [status for status in statuses if not _is_success(status)]
        if sides.only_we_state(old_states=not is_gained, new_states=is_gained):
            errors = []
        for listed in filter(None, [successes, errors]):
            text = f"{'newly' if is_gained else 'no longer'} described: {', '.join(listed)}"
            digest = _responses_fingerprint(new, listed, sides.new) if is_gained else ""
            yield Change("breaking" if listed is successes else "safe", path, text, digest)


def _is_success(status: str) -> bool:
    return status.startswith("2")


def _responses_fingerprint(operation: Operation, statuses: list[str], side: Side) -> str:
    parts = {}
    for status in statuses:
        parts[status] = fingerprint(operation.responses()[status], side.form)
        for name, header in operation.headers(status).items():
            parts[f"{status} {name}"] = fingerprint(header, side.form)
    return short_digest(parts)


def _operation_fingerprint(operation: Operation, side: Side) -> str:
    parts = {"body": fingerprint(operation.body() or {}, side.form)}
    for key, parameter in operation.parameters().items():
        parts[str(key)] = fingerprint(parameter, side.form)
    parts["responses"] = _responses_fingerprint(operation, list(operation.responses()), side)
    parts["access"] = _in_words(operation.credentials())
    return short_digest(parts)
