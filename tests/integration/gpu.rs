//! `$FIRSTFAIL_DEVICE`, and with the `wgpu` feature, training on a GPU.

use crate::common;
use std::path::Path;
use std::process::Command;

fn on(device: &str, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = common::firstfail(folder, arguments);
    command.env("FIRSTFAIL_DEVICE", device);
    command
}

#[test]
fn a_device_that_cannot_be_had_is_refused_with_a_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let remedy = if cfg!(feature = "wgpu") { "driver" } else { "--features wgpu" };
    for (device, expected) in [("tpu", "set it to `cpu` or `gpu`"), ("gpu", remedy)] {
        if device == "gpu" && cfg!(all(feature = "wgpu", not(target_os = "linux"))) {
            continue;
        }
        let mut command = on(device, folder.path(), &["train", "--out", "model.json"]);
        // Hides Linux's drivers.
        let output =
            command.env("VK_ICD_FILENAMES", "none").env("__EGL_VENDOR_LIBRARY_FILENAMES", "none").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(expected), "{message}");
    }
    // What trains nothing needs no device.
    common::ends_with(0, &mut on("tpu", folder.path(), &["order", "bundled:commons-cli"]));
    common::ends_with(0, &mut on(" CPU", folder.path(), &["bench", "train", "bundled:commons-cli", "gcn", "1"]));
}

#[cfg(feature = "wgpu")]
mod with_one {
    use itertools::Itertools;
    use serde_json::Value;

    use super::on;
    use crate::common::{ends_with, read, untimed, write};

    #[test]
    #[ignore = "needs a GPU, or a software Vulkan driver"]
    fn each_network_meets_the_losses_that_it_does_on_the_processor() {
        let folder = tempfile::tempdir().unwrap();
        for network in ["gcn", "gat", "sage", "lstm"] {
            let [ours, theirs] = ["cpu", "gpu"].map(|device| {
                let mut command = on(device, folder.path(), &["bench", "train", "bundled:commons-cli", network, "5"]);
                let printed: Value = serde_json::from_str(&ends_with(0, &mut command)).unwrap();
                serde_json::from_value::<Vec<f64>>(printed["losses"].clone()).unwrap()
            });
            assert!(ours[4] < 0.99 * ours[0], "{network} learnt nothing: {ours:?}");
            assert!(ours.iter().zip_eq(&theirs).all(|(a, b)| (a / b - 1.0).abs() < 1e-4), "{ours:?}, {theirs:?}");
        }
    }

    #[test]
    #[ignore = "needs a GPU, or a software Vulkan driver"]
    fn a_study_trains_anew_names_the_gpu_and_scores_alike() {
        let folder = tempfile::tempdir().unwrap();
        let study = r#"
            name = "small"
            title = "Small"
            seeds = [1]
            datasets = ["sstubs"]
            subjects.development = ["bundled:commons-cli", "bundled:commons-validator"]
            split.folds = 2
            methods.gat.max_epochs = 2
            methods.firstfail = { max_epochs = 1, members = 1 }
            runs = [{ settings = ["blind", "change"], methods = ["gat", "firstfail"] }]"#;
        write(folder.path(), "study.toml", study);
        let [ours, theirs] = ["cpu", "gpu"].map(|device| {
            ends_with(0, &mut on(device, folder.path(), &["run", "study.toml", "--out", device]));
            let record: Value = serde_json::from_str(&read(folder.path(), &format!("{device}/manifest.json"))).unwrap();
            assert_eq!(
                (record["trainings"][0]["gpu"].is_string(), record["reused"].as_f64()),
                (device == "gpu", Some(0.0))
            );
            untimed(folder.path(), device).iter().map(|row| row[6].parse::<f64>().unwrap()).collect_vec()
        });
        let apart = ours.iter().zip_eq(&theirs).map(|(a, b)| (a - b).abs()).sum::<f64>() / ours.len() as f64;
        assert!(apart < 0.002, "{apart}");
    }
}
