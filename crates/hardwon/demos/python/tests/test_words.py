import unittest

from words import distinct


class Distinct(unittest.TestCase):
    def test_the_first_appearance_decides_the_order(self):
        self.assertEqual(distinct(["b", "a", "b", "c", "a"]), ["b", "a", "c"])
