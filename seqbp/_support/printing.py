"""Users' text stays text."""


def printable(text: object) -> str:
    """With each control character spelt out, so that it cannot drive a terminal or break a drawing."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))
