# Generated from the OpenAPI spec by `make generate`. Do not edit.

from attrs import field, frozen

SERVER_URL = "https://api.judgmentlabs.ai"


@frozen(kw_only=True)
class Client:
    """Where requests go and whose they are. Sending them is up to the caller."""

    base_url: str
    """Without a trailing slash."""
    api_key: str = field(repr=False)
    """A personal API key."""
    organization_id: str = field(repr=False)
    """The organization on whose behalf the key is used."""

    def credentials(self) -> dict[str, str]:
        """The headers that the security schemes ask for."""
        return {
            "Authorization": "Bearer " + self.api_key,
            "X-Organization-Id": self.organization_id,
        }
