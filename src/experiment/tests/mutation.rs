//! Studies with `[mutation]`, on generated subjects.

use super::{plan_of, refusal, scores_of, study};
use crate::cache::Cache;
use crate::experiment::{Options, Part, merge, run_shard};
use crate::record::manifest::Record;
use crate::subject::{Pair, Subject};
use crate::support::files;

const STUDY: &str = "
mutation.claims = 'claims.toml'
runs = [{ methods = ['mutation-additional', 'mutation-additional/minimal', 'mutation-additional/second-order', 'cost'] }]
tables = [
    { name = 'claims', kind = 'mutation-claims' }, { name = 'cost', kind = 'mutation-cost' }, { name = 'a', kind = 'subsumption' },
    { name = 'b', kind = 'second-order' }, { name = 'c', kind = 'adequacy' }, { name = 'd', kind = 'funnel' }, { name = 'e', kind = 'coupling' },
]
figures = [{ name = 'cost', kind = 'mutation-cost' }]
";
const CLAIMS: &str = "
source = 'a paper'
claims = [
    { text = 'right', measure = 'mutants', subjects = '{a,b}', printed = 240 },
    { text = 'wrong', measure = 'ss2oms', subjects = 'c', printed = 2 },
    { text = 'partly known', measure = 'ss2oms', subjects = '*', printed = 1 },
    { text = 'sums', measure = 'reduction', numbers = [200, 50], printed = 70, tolerance = 1 },
]
";

fn add_pair(subject: &mut Subject) {
    let mutants = subject.mutants.as_mut().unwrap();
    let killers = Some(mutants[0].covering[..1].to_vec());
    (mutants[0].killers, mutants[1].killers) = (killers.clone(), killers.clone());
    subject.pairs = vec![Pair { parts: [0, 1], is_guided: false, killers }];
}

#[test]
fn claims_are_judged_and_matrices_priced_whole_or_in_shards() {
    let (folder, path) = study(STUDY, add_pair);
    files::write(&folder.path().join("claims.toml"), CLAIMS).unwrap();
    let findings = scores_of(&path, 2).1.exhibits.mutation.unwrap();
    let claims = files::read_text(&folder.path().join("out/tables/claims.csv")).unwrap();
    for row in [
        "right,holds,240.0,240.0",
        "wrong,does not hold,2.0,1.0",
        "partly known,not comparable",
        "sums,does not hold,70.0,75.0",
    ] {
        assert!(claims.replace(".0,", ",").contains(&row.replace(".0", "")), "{claims}");
    }
    let shares: Vec<_> = findings.prices.iter().map(|price| price.seconds).collect();
    assert!(matches!(shares[..], [1.0, 0.2..0.6, 0.9..=1.0, 0.0]), "{shares:?}");
    assert!(folder.path().join("out/figures/cost.png").is_file());

    let (cache, shards) = (Cache::new(None), folder.path().join("shards"));
    for index in [1, 2] {
        let options = Options { threads: 1, ..Options::default() };
        run_shard(&plan_of(&path, &cache).unwrap(), &shards, Part { index, count: 2 }, &options, &cache).unwrap();
    }
    let merged = merge(&[shards], Some(&folder.path().join("merged")), false).unwrap();
    assert_eq!(
        format!("{:?}", Record::load(&merged.folder).unwrap().exhibits.mutation),
        format!("{:?}", Some(findings))
    );
}

#[test]
fn what_a_mutation_study_lacks_is_named() {
    let runs = "runs = [{ methods = ['random'] }]\n";
    let cases = [
        ("tables = [{ name = 't', kind = 'funnel' }]", "needs a line [mutation]"),
        ("tables = [{ name = 't', kind = 'prediction' }]\n[mutation]", "needs `models`"),
        ("mutation.earlier = ['a']", "it is the subject to predict"),
        ("mutation.earlier = ['bundled:commons-cli']", "no development subject is of its family"),
        ("mutation.models = ['forest']", "plain-trees"),
    ];
    for (text, expected) in cases {
        let message = refusal(&format!("{runs}{text}"), |_| {});
        assert!(message.contains(expected) && message.contains("study.toml:"), "{message}");
    }
    assert!(refusal("runs = [{ methods = ['cost/minimal'] }]", |_| {}).contains("reads no mutants"));
}
