use super::{parse, path_of};

fn outline(path: &str, source: &str) -> Vec<String> {
    let all = parse(path, source);
    (0..all.len()).map(|at| format!("{} {:?}", path_of(&all, at).join("."), all[at].lines)).collect()
}

#[test]
fn python_with_long_decorators_inner_functions_and_text_at_the_margin() {
    let source = "@mark(\n    'a',\n)\ndef test_a(\n    a,\n):\n    def inner(): ...\n    x = '''\ndef fake():\n'''\n\nclass TestB:\n    async def test_b(self):\n        pass\nprint(1)\n";
    assert_eq!(outline("a.py", source), ["test_a 1..11", "TestB 12..15", "TestB.test_b 13..15"]);
    assert_eq!(parse("a.py", source)[0].annotations, "@mark(\n    'a',\n)\ndef test_a(");
}

#[test]
fn java_with_nested_classes_comments_and_fields() {
    let java = "class A {\n  int x = f(1);\n  /** class B */\n  @Test void a() {}\n  @Nested\n  class In\n  {\n    List<T> b(int x) {\n      if (x) {}\n    }\n  }\n}\n";
    assert_eq!(outline("A.java", java), ["A 1..13", "A.a 4..5", "A.In 5..12", "A.In.b 8..11"]);
}

#[test]
fn layout_does_not_matter_and_an_anonymous_class_adds_no_method() {
    let java = "class A { Rule r = new Rule() { void test() {} }; @Test @Tag(\"x\") void a() {}\n@Test\nvoid\nb() {} }";
    assert_eq!(outline("A.java", java), ["A 1..5", "A.a 1..2", "A.b 2..5"]);
    assert_eq!(parse("A.java", java)[0].annotations, "class A ");
}

#[test]
fn rust_with_attributes_generic_impls_and_code_in_strings() {
    let tests = "mod tests {\n    #[test]\n    pub(crate) fn a() {\n    }\n}";
    assert_eq!(outline("a.rs", tests), ["tests 1..6", "tests.a 2..5"]);
    let source = "impl<T> Add for &a::Cart<T> {\n    fn add() {\n        r\"\nfn fake() {}\";\n    }\n}";
    assert_eq!(outline("a.rs", source), ["Cart 1..7", "Cart.add 2..6"]);
}

#[test]
fn rust_tests_inside_a_macro_are_found() {
    let source = "mod m {\nproptest! {\n#[test]\nfn a(x in 0..9u8) {\nf(x);\n}\n}\n#[test]\nfn b() {}\n}";
    assert_eq!(outline("a.rs", source), ["m 1..11", "m.a 3..7", "m.b 8..10"]);
}

#[test]
fn a_syntax_error_does_not_hide_the_other_definitions() {
    let names = |path, source| parse(path, source).iter().map(|found| found.name).collect::<Vec<_>>();
    assert_eq!(names("a.py", "def test_a():\n    x = = 1\n\ndef test_b():\n    pass\n"), ["test_a", "test_b"]);
    assert_eq!(names("A.java", "class A {\n  void a() { int = ; }\n  void b() {}\n}"), ["A", "a", "b"]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let source = format!("fn a() {{}} {}{}", "mod m {".repeat(20_000), "}".repeat(20_000));
    assert_eq!(parse("a.rs", &source)[0].name, "a");
}

#[test]
fn kotlin_groovy_and_scala() {
    assert_eq!(
        outline("A.kt", "class A {\r\n\t@Test\r\n\tfun `adds up`() {\r\n\t}\r\n}"),
        ["A 1..6", "A.adds up 2..5"]
    );
    let groovy = "class A {\n  @Test void a() {\n    x = '''\ndef fake()\n'''\n  }\n}";
    assert_eq!(outline("A.groovy", groovy), ["A 1..8", "A.a 2..7"]);
    assert_eq!(outline("A.scala", "class A {\n  @Test\n  def a(): Unit = {\n  }\n}"), ["A 1..6", "A.a 2..5"]);
}

#[test]
fn a_file_in_another_language_has_none() {
    assert!(parse("notes.md", "def a():\n    pass\n").is_empty());
}
