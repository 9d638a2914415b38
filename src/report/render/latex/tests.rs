use crate::evaluate::bootstrap::{Estimate, Reach};
use crate::formats::scores::Better;
use crate::report::table::{Cell, Table};

const FILLERS: [&str; 8] = ["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight"];

fn sample() -> Table {
    let estimate =
        |mean: f64| Cell::Estimate(Estimate { mean, interval: Some((mean - 1.0, mean + 1.0)), families: 6 }, 1);
    let row = |(setting, method, apfd, seconds, result): (&str, &str, f64, f64, &'static str)| {
        let mut row =
            vec![("Setting", Cell::text(setting)), ("Method", Cell::text(method)), ("APFD (%)", estimate(apfd))];
        row.push(("Cost (s)", Cell::Number(seconds, 1)));
        row.extend(FILLERS.map(|heading| (heading, Cell::Number(12345.0, 3))));
        row.extend([("Difference", estimate(apfd - 70.0)), ("Result", Cell::Badge(result))]);
        row.push((
            "Reach",
            Cell::reach(Some(if setting == "blind" { Reach::AcrossProjects } else { Reach::TheseProjects })),
        ));
        row
    };
    let rows = [
        ("blind", "optimal", 99.0, 0.1, "unclear"),
        ("blind", "a", 80.04, 2.0, "win"),
        ("blind", "b", 79.96, 3.0, "unclear"),
        ("blind", "c", 60.0, 4.0, "loss"),
        ("change", "a", 75.0, 9.0, "win"),
        ("change", "b", 71.0, 8.0, "unclear"),
    ];
    let mut table = Table::new("t", "Title", String::new(), rows.map(row).into());
    (table.columns[2].better, table.columns[3].better) = (Some(Better::Higher), Some(Better::Lower));
    Table { reference_methods: vec!["optimal".into()], ..table }
}

fn chosen(names: &[&str]) -> String {
    super::table(&sample().with_columns(&names.iter().map(ToString::to_string).collect::<Vec<_>>()))
}

#[test]
fn each_setting_has_its_best_and_a_significant_difference_says_how_far_it_reaches() {
    let latex = chosen(&["method", "apfd", "cost_seconds"]);
    let bold: Vec<_> = latex.split("\\textbf{").skip(1).filter_map(|rest| rest.split('}').next()).collect();
    assert_eq!(bold, ["80.0", "2.0", "80.0", "75.0", "8.0"], "{latex}");
    for cell in ["a & \\textbf{80.0}$^{*}$ ", "b & \\textbf{80.0} ", "c & 60.0$^{*}$ ", "\\textbf{75.0}$^{\\dagger}$ "]
    {
        assert!(latex.contains(cell), "{cell} in {latex}");
    }
    assert!(latex.contains("$^{\\dagger}$The difference is significant on these projects"), "{latex}");
}

#[test]
fn a_table_keeps_what_fits_a_column_unless_the_study_chose_more() {
    let usual = super::table(&sample());
    assert!(usual.contains("\\begin{table}") && usual.contains("$-$10.0$^{*}$"), "{usual}");
    assert!(usual.contains("can bring back: One; ") && usual.matches("Eight").count() == 1, "{usual}");
    let wide = chosen(&[&["Method"], &FILLERS[..]].concat());
    assert!(wide.contains("\\begin{table*}") && wide.contains("}Eight\\end"), "{wide}");
}

#[test]
fn a_chosen_column_that_the_scores_leave_empty_leaves_no_trace() {
    assert_eq!(chosen(&["method", "lockbox", "apfd"]), chosen(&["method", "apfd"]));
}

#[test]
fn the_note_defines_only_the_columns_that_are_shown() {
    let mut table = sample();
    table.columns.iter_mut().for_each(|column| column.definition = Some(format!("{} is defined.", column.name())));
    let latex = super::table(&table);
    assert!(latex.contains("apfd is defined.") && !latex.contains("eight is defined."), "{latex}");
}

#[test]
fn a_name_that_every_row_has_is_given_once() {
    let row = |baseline: &str| {
        vec![("Method", Cell::text("mine")), ("Baseline", Cell::text(baseline)), ("Difference", Cell::Number(1.0, 1))]
    };
    let latex = |baselines: &[&str]| {
        super::table(&Table::new("t", "T", String::new(), baselines.iter().map(|name| row(name)).collect()))
    };
    let several = latex(&["a", "b"]);
    assert!(several.matches("mine").count() == 1 && several.contains("Method: mine."), "{several}");
    assert!(latex(&["a"]).contains("mine & a & 1.0"));
}
