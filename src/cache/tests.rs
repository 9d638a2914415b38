use std::fs::{self, File};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use super::*;
use crate::support::scratch::Scratch;

fn key(number: u32) -> Key {
    Key::of_scoring_code().with("number", &number)
}

fn cache_in(scratch: &Scratch) -> Cache {
    Cache::new(Some(scratch.path().into()))
}

#[test]
fn no_cut_or_flipped_byte_gives_another_value() {
    let scratch = Scratch::new();
    let (cache, value) = (cache_in(&scratch), vec![0.1 + 0.2, 1e-300, 7.0]);
    cache.put(Stage::Scores, &key(1), &value);
    let path = cache.path(Stage::Scores, &key(1)).unwrap();
    let whole = fs::read(&path).unwrap();
    assert_eq!(cache.get(Stage::Scores, &key(1)), Some(value.clone()));
    for at in 0..whole.len() {
        fs::write(&path, &whole[..at]).unwrap();
        assert!(matches!(cache.look::<Vec<f64>>(Stage::Scores, &key(1)), Found::Damaged), "cut at {at}");
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        fs::write(&path, flipped).unwrap();
        assert_eq!(cache.get_or(Stage::Scores, &key(1), || Ok(value.clone()), |_| true).unwrap(), value);
    }
    fs::copy(&path, cache.path(Stage::Scores, &key(2)).unwrap()).unwrap();
    assert!(matches!(cache.look::<Vec<f64>>(Stage::Scores, &key(2)), Found::Damaged));
}

#[test]
fn of_several_runs_that_want_a_value_one_computes_it() {
    let (scratch, computed) = (Scratch::new(), AtomicUsize::new(0));
    let slowly = || {
        std::thread::sleep(Duration::from_millis(50));
        Ok(computed.fetch_add(1, Ordering::SeqCst) + 5)
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(cache_in(&scratch).get_or(Stage::Models, &key(1), slowly, |_| true).unwrap(), 5));
        }
    });
    assert_eq!(computed.into_inner(), 1);
}

#[test]
fn a_cache_that_cannot_be_written_still_gives_values() {
    let scratch = Scratch::new();
    let cache = Cache::new(Some(scratch.write("file", "")));
    assert_eq!(cache.get_or(Stage::Models, &key(1), || Ok(3), |_| true).unwrap(), 3);
}

#[test]
fn cleaning_spares_what_is_in_use_and_what_is_not_ours() {
    let scratch = Scratch::new();
    let (cache, day) = (cache_in(&scratch), Duration::from_hours(24));
    let digest = "0".repeat(32);
    let names = ["mine.bin", ".mine.partial", &digest, &format!("{digest}.lock"), "../slurm/firstfail-1/notes.log"];
    let theirs = names.map(|name| scratch.write(&format!("models/{name}"), "a user's"));
    for number in [1, 2] {
        cache.put(Stage::Models, &key(number), &number);
        let entry = File::open(cache.path(Stage::Models, &key(number)).unwrap()).unwrap();
        entry.set_modified(SystemTime::now() - 2 * day).unwrap();
    }
    assert_eq!(cache.get(Stage::Models, &key(1)), Some(1));
    assert_eq!(cleaning::clean(scratch.path(), Some(day)).unwrap().entries, 1);
    assert_eq!([1, 2].map(|number| cache.get(Stage::Models, &key(number))), [Some(1), None]);
    assert_eq!(cleaning::clean(scratch.path(), None).unwrap().entries, 1);
    assert!(theirs.iter().all(|path| path.exists()));
}

#[test]
fn a_key_names_the_parts_that_differ() {
    assert_eq!(key(1).with("same", &0).with("added", &0).differences(&key(2).with("same", &0)), ["added", "number"]);
}
