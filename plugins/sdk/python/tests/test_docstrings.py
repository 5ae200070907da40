import unittest

from toolbay._docstrings import parse

GOOGLE = """Sails.

    Args:
        to (str): The port,
            by name: any will do.
        knots: The speed.

    Returns:
        The log.
    """

SPHINX = """Sails.

    :param str to: The port,
        by name: any will do.
    :param knots: The speed.
    :type knots: int
    """

NUMPY = """Sails.

    Parameters
    ----------
    to : str
        The port,
        by name: any will do.
    knots
        The speed.

    Returns
    -------
    The log.
    """

ENTRIES = {"to": "The port, by name: any will do.", "knots": "The speed."}


class DocstringTest(unittest.TestCase):
    def test_parameters_leave_the_description_in_each_style(self):
        self.assertEqual(parse(GOOGLE), ("Sails.\n\nReturns:\n    The log.", ENTRIES))
        self.assertEqual(parse(SPHINX), ("Sails.", ENTRIES))
        self.assertEqual(parse(NUMPY), ("Sails.\n\nReturns\n-------\nThe log.", ENTRIES))

    def test_no_docstring_is_no_description(self):
        self.assertEqual(parse(None), (None, {}))
