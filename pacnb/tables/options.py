"""Let each front end use its own word for an option.

A saved note is read from Python and from the command line, so messages and notes name an option in
both spellings, as in ``keep= (--keep)`` and ``header=False (--no-header)``.
"""

from collections.abc import Mapping

#: Each argument of `certify_table` that a message may name, and its flag in ``pacnb certify``.
FLAGS = {"header": "--no-header", "holdout_share": "--holdout-share", "groups": "--group"}
FLAGS |= {name: f"--{name}" for name in ("target", "independent", "drop", "keep", "missing")}
FLAGS |= {name: f"--{name}" for name in ("decimal", "encoding", "sheet", "bound")}


def reword(text: str, names: Mapping[str, str]) -> str:
    """Put a front end's own words for the options into a message or a note.

    The form of Chapter 17 names its fields in this way.

    Parameters
    ----------
    text : str
        A message or a note. It names an option in both spellings, as in ``keep= (--keep)``.
    names : mapping
        Your words for some of the options that `FLAGS` lists.

    Returns
    -------
    str
        The text with your words.

    Examples
    --------
    >>> from pacnb.tables import reword
    >>> reword("Name it in keep= (--keep).", {"keep": "the field “keep”"})
    'Name it in the field “keep”.'
    """
    for name in FLAGS.keys() & names.keys():
        value = {"header": "False", "independent": "True"}.get(name, "")
        text = text.replace(f"{name}={value} ({FLAGS[name]})", names[name])
    return text
