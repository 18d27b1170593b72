# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""The names and the shapes by which a secret is recognised, for the client and the suite alike.

The client masks on suspicion, while the suite accuses a server and so asks for more. Whatever the
suite calls a key, the client masks. No pattern is compiled here, since a plain lookup needs none.
"""

import base64
import re
from enum import IntEnum, auto
from functools import lru_cache
from typing import Final, NamedTuple

SENSITIVE: Final = frozenset[str](["code_url", "secret"])
"""The fields with `x-sensitive: true`, apart from those with `x-mask: url`."""

HOLDS_SECRETS: Final = frozenset[str](
    ["action_config", "action_groups", "actions", "config", "definition", "judge"]
)
"""The fields that have such a field, or a secret URL, somewhere inside them."""

MASKS_UNKNOWN: Final = frozenset[str](["action_config"])
"""The fields with `x-mask: unknown`. Inside them, every text that has no mark is a secret."""

# Names by which the client masks

_SOUNDS_SECRET = (
    r"(?i)secret(?!ar)|token(?!i[sz])|passw(or)?d|passphrase|credential|signature|authorization"
    r"|(api|private|access|signing)[_-]?key"
)
_SOUNDS_LIKE_A_KEY = r"(?i)key(?!word)|auth(?!or(?!i[sz]))"
_SOUNDS_LIKE_A_PIN = r"(?i)(?<![a-z])(pin|pwd|pass|passcode)$"
_SOUNDS_LIKE_A_URL = r"(?i)(url|uri|href|dsn|link|endpoint|hook|callback)s?$"
_SOUNDS_LIKE_AN_ID = r"((?<![A-Za-z])id|Id|ID)s?$"

# Names by which the suite reports

SECRET_NAME: Final = r"(?i)secret|passw(?:or)?d|api_?key|private_?key|credential|token$"
KEY_NAME: Final = (
    r"(?i)(?:secret|passw(?:or)?d|credential|(?:api|private|secret|access)_?key"
    r"|(?:access|api|auth|bearer|bot|refresh|session)_?token)s?$"
)
"""A name for the secret itself, unlike `secret_name`, `api_key_id` or `next_page_token`."""

# Shapes

KEY_WITH_PREFIX: Final = (
    r"(?:sk[-_]|gh[opsu]_|github_pat_|xox[abp]-|AIza)(?=[\w-]{0,60}[A-Za-z\d]{16})[\w-]+"
    r"|AKIA[A-Z\d]{16}"
)
"""The keys of OpenAI, Anthropic, Stripe, GitHub, Slack, Google and AWS."""

ANY_KEY: Final = r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.~-]{16,}|[A-Za-z]{24,}"
"""What may be a key, if its name says so too."""

PRIVATE_KEY: Final = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY"

_BEARER_VALUE = (
    r"(?i)^\s*bearer +(?!(tokens?|auth[a-z]*|scheme)\s*$)\S+\s*$"
    r"|\bbearer +(?=[\w+/=.~-]{0,60}\d)[\w+/=.~-]{8}"  # In a sentence, a word may follow "bearer".
)
_SIGNS_OF_ACCESS = r"(?i)[@=]|hook|secret|token"
_JSON_WEB_TOKEN = r"(?<![\w-])eyJ[\w-]{8,}\.eyJ"
_KEY_IN_A_TEXT = rf"(?<![A-Za-z\d])(?:{KEY_WITH_PREFIX})"
# The formats of bcrypt, Argon2, scrypt, crypt(3), Django and Werkzeug.
_PASSWORD_HASH = (
    r"\$(?:2[abxy]?\$\d\d|argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,9}|[156y])\$[\w./+=,$-]{20}"
    r"|\bpbkdf2_sha\d+\$\d+\$\S{16}|\b(?:pbkdf2|scrypt):[\w:]{1,40}\$\w{1,64}\$\w{16}"
)
# Where the name says that it is a password's hash, any hash will do.
_HASH_NAME = r"(?i)(?:hashed|encrypted)?[_-]?(?:passw(?:or)?d|pwd?)[_-]?(?:hash|digest)?"
_ANY_HASH = r"\$?[\w:-]{1,40}\$\S*\w\S*|(?=.*\d)(?=.*[A-Za-z])[\w+/=.:]{20,}"

_LONGEST_HASH: Final = 1000
_LONGEST_PIN: Final = 10
_SHORTEST_KEY: Final = 8  # A shorter one, as a test server may have, turns up by chance.


class Secrecy(IntEnum):
    """Which texts inside a field are secret, going by its name and by the fields around it."""

    KEYS_AND_URLS = auto()
    RANDOM_TEXTS = auto()
    """Those too, as under `auth`."""
    ALL_TEXTS = auto()
    """As inside `action_config`."""
    PASSWORDS = auto()
    """All texts, and each may be weak enough to be guessed from a fingerprint."""


class Place(NamedTuple):
    """Where a value stands. An item of a list stands at the list's place."""

    name: str = ""
    secrecy: Secrecy = Secrecy.KEYS_AND_URLS

    def field(self, name: str) -> "Place":
        """Return the place of a field inside this one."""
        return Place(name, max(self.secrecy, _secrecy_of(name)))

    @property
    def needs_a_mark(self) -> bool:
        """Whether a string that the spec describes here is masked, unless it is marked harmless."""
        if self.secrecy >= Secrecy.ALL_TEXTS or _secrecy_of(self.name) is Secrecy.RANDOM_TEXTS:
            return True
        return re.search(_SOUNDS_LIKE_A_URL, self.name) is not None


@lru_cache(maxsize=1024)
def _secrecy_of(name: str) -> Secrecy:
    if name in SENSITIVE or re.search(_SOUNDS_SECRET, name):
        return Secrecy.PASSWORDS
    if name in MASKS_UNKNOWN:
        return Secrecy.ALL_TEXTS
    if re.search(_SOUNDS_LIKE_A_KEY, name):
        return Secrecy.RANDOM_TEXTS
    return Secrecy.KEYS_AND_URLS


def is_named_as_url(name: str) -> bool:
    """Return whether a name leaves no doubt that its field holds a URL."""
    return name.lower().endswith(("url", "urls"))


def is_pin(text: str, name: str) -> bool:
    return 0 < len(text) <= _LONGEST_PIN and re.search(_SOUNDS_LIKE_A_PIN, name) is not None


def is_password_hash(text: str, name: str) -> bool:
    if re.search(_PASSWORD_HASH, text):
        return True
    is_named_so = re.fullmatch(_HASH_NAME, name) is not None
    return is_named_so and re.fullmatch(_ANY_HASH, text[:_LONGEST_HASH]) is not None


def holds_api_key(text: str, api_key: str) -> bool:
    """Return whether a text holds the caller's own key, as it is or in Base64."""
    if len(api_key) < _SHORTEST_KEY:
        return False
    in_base64 = base64.b64encode(api_key.encode(errors="replace")).decode().rstrip("=")
    return api_key in text or in_base64 in text


def holds_a_key(text: str, place: Place) -> bool:
    """Return whether a text holds a key or a password's hash, going by its shape and its place."""
    if len(text) < _SHORTEST_KEY:
        return False
    for shape in _KEY_IN_A_TEXT, _BEARER_VALUE, _JSON_WEB_TOKEN, PRIVATE_KEY:
        if re.search(shape, text):
            return True
    if is_password_hash(text, place.name):
        return True
    if place.secrecy < Secrecy.RANDOM_TEXTS or re.search(_SOUNDS_LIKE_AN_ID, place.name):
        return False
    return any(map(_is_random, re.findall(r"[\w+/=.~-]{16,}", text)))


def may_grant_access(url: str) -> bool:
    """Return whether a URL has a login, parameters, a random piece, or a webhook's name."""
    return re.search(_SIGNS_OF_ACCESS, url) is not None or _is_random(url)


def _is_random(run: str) -> bool:
    """Return whether a long run has a piece that is neither a word nor a number.

    A model's name, such as `example-3-5-large-20261022`, has none.
    """
    for piece in re.findall(r"[A-Za-z\d]{8,}", run):
        is_word = piece.isalpha() and len(piece) < 24
        if not is_word and not piece.isdigit():
            return True
    return False
