"""Text that means something to SQL, a shell, a path or a page."""

import random

from hypothesis import strategies as st

PIECES = [
    *"'\"`\\$%|&;#!*_~=:@/.{}[]()<>- \t\r\n\x01\x1b\x7f\x85\u2028é서a1",
    *("```", "${HOME}", "${env:HOME}", "$(echo x)", "{{ 1 }}", "%2F", "%s", "..", "../", "--", "/*", "*/", "\r\n"),
    *("<script>", "</pre>", "<!--", "<img src=x>", "&amp;", "[a](b)", "http://a.b", "\x1b[2J", "\n# ", "\n\n"),
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def seeded_texts(count, seed=0):
    """For an engine, which is too slow to be asked about one text at a time."""
    rng = random.Random(seed)
    return sorted({"".join(rng.choices(PIECES, k=rng.randint(1, 5))) for _ in range(count)})
