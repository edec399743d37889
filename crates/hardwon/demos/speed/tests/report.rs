use wordrank::report;

#[test]
fn the_most_frequent_word_comes_first() {
    assert_eq!(report("to be to"), "2 to\n1 be\n");
}

#[test]
fn ties_are_in_alphabetical_order() {
    assert_eq!(report("c a b"), "1 a\n1 b\n1 c\n");
}
