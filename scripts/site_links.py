"""A hook of MkDocs. The site holds only docs/, so links to other files lead to the repository."""

from __future__ import annotations

import os
import posixpath
import re
from typing import Any


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """CUVET_SOURCE_URL is where the repository is shown. Without it, such a link is text."""
    source = os.environ.get("CUVET_SOURCE_URL")

    def rewritten(link: re.Match[str]) -> str:
        path = posixpath.normpath(f"docs/{posixpath.dirname(page.file.src_uri)}/{link[2]}")
        if path.startswith("docs/"):
            return link[0]
        return f"[{link[1]}]({source}/{path})" if source else f"{link[1]} (`{path}`)"

    return re.sub(r"\[([^]]*)\]\((\.\./[^)]*)\)", rewritten, markdown)
