//! Studies with `[mutation]`, on generated subjects.

use super::{cache_beside, cached_scores_of, edit, pending, refusal, scores_of, shard, study};
use crate::experiment::kinds::merge;
use crate::record::manifest::RunRecord;
use crate::subject::generated::GeneratedSubject;
use crate::subject::{SecondOrderMutant, Subject, store};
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
    subject.pairs = vec![SecondOrderMutant { parts: [0, 1], is_guided: false, killers }];
}

#[test]
fn claims_are_judged_and_matrices_priced_whole_or_in_shards() {
    let (folder, path) = study(STUDY, add_pair);
    files::write(&folder.path().join("claims.toml"), CLAIMS).unwrap();
    let findings = scores_of(&path, 2).1.figure_data.mutation.unwrap();
    let claims = files::read_text(&folder.path().join("out/tables/claims.csv")).unwrap();
    for row in [
        "right,holds,240.0,240.0",
        "wrong,does not hold,2.0,1.0",
        "partly known,not comparable",
        "sums,does not hold,70.0,75.0",
    ] {
        assert!(claims.replace(".0,", ",").contains(&row.replace(".0", "")), "{claims}");
    }
    let shares: Vec<_> = findings.costs.iter().map(|cost| cost.seconds).collect();
    assert!(matches!(shares[..], [1.0, 0.2..0.6, 0.9..=1.0, 0.0]), "{shares:?}");
    assert!(folder.path().join("out/figures/cost.png").is_file());

    let shards = [1, 2].map(|index| shard(&path, index, 2, "shards"));
    let merged = merge(&shards, Some(&folder.path().join("merged")), false).unwrap();
    assert_eq!(
        format!("{:?}", RunRecord::load(&merged.folder).unwrap().figure_data.mutation),
        format!("{:?}", Some(findings))
    );
}

#[test]
fn a_mutation_study_shares_its_rankings_with_others_and_caches_each_analysis() {
    let (_folder, path) = study("runs = [{ methods = ['mutation-total/minimal'] }]\n# [mutation]\n", add_pair);
    cached_scores_of(&path, 2, &cache_beside(&path));
    edit(&path, "# [mutation]", "[mutation]");
    assert_eq!(pending(&path), ["analyse a ×1: new", "analyse b ×1: new", "analyse c ×1: new", "price all ×1: new"]);
    let (_, computed) = cached_scores_of(&path, 2, &cache_beside(&path));
    edit(&path, "runs =", "title = 'Another'\nruns =");
    let (_, cached) = cached_scores_of(&path, 2, &cache_beside(&path));
    assert_eq!((computed.reused, cached.reused), (0.6, 1.0));
    assert_eq!(format!("{:?}", cached.figure_data.mutation), format!("{:?}", computed.figure_data.mutation));
}

#[test]
fn shards_merge_though_each_machine_has_its_own_copy_of_the_analysed_subjects() {
    let machines = [1, 2].map(|index| {
        let (folder, path) = study("runs = [{ methods = ['random'] }]\nmutation.others = ['d']\n", |_| {});
        store::save(&GeneratedSubject::named("d").subject(), &folder.path().join("d")).unwrap();
        (folder, shard(&path, index, 2, "shards"))
    });
    let [(folder, first), (_other_folder, second)] = machines;
    let merged = merge(&[first, second], Some(&folder.path().join("merged")), false).unwrap();
    let findings = RunRecord::load(&merged.folder).unwrap().figure_data.mutation.unwrap();
    assert!(findings.subjects.iter().map(|analysis| &analysis.name).eq(["a", "b", "c", "d"]));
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
