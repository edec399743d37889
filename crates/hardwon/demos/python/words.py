def distinct(words: list[str]) -> list[str]:
    """The words in the order in which they first appear."""
    seen: list[str] = []
    for word in words:
        if word not in seen:
            seen.append(word)
    return seen
