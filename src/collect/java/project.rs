//! A built project with everything needed to run Java against it.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::build::Build;
use super::harness::Harness;
use super::tools::JavaTools;
use crate::collect::Options;
use crate::collect::options::SampleSizes;
use crate::collect::workspace::Workspace;

pub struct Project<'a> {
    pub options: &'a Options,
    pub sample_sizes: SampleSizes,
    pub tools: &'a JavaTools,
    pub workspace: &'a Workspace,
    pub build: Build,
    pub harness: &'a Harness,
}

impl Project<'_> {
    /// A JVM for one of our analyses.
    pub fn helper(&self, properties: &[String], main_class: &str) -> Result<Command> {
        let mut command =
            self.tools.java(&[std::slice::from_ref(&self.harness.classes), &self.harness.analysis].concat())?;
        command
            .args(["-Xss16m", "-XX:TieredStopAtLevel=1"])
            .args(properties)
            .arg(main_class)
            .current_dir(&self.build.folder);
        Ok(command)
    }

    pub fn test_classpath(&self) -> Vec<PathBuf> {
        let class_folders =
            [(&self.build.pom.test_classes).into(), (&self.build.pom.classes).into(), self.harness.classes.clone()];
        [&class_folders[..], &self.harness.junit, &self.build.libraries].concat()
    }

    /// Every stage runs tests under the same arguments, so that their outcomes agree.
    pub fn test_jvm_args(&self) -> Vec<String> {
        let fixed = [
            "-ea",
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-XX:-OmitStackTraceInFastThrow",
            "-Djava.awt.headless=true",
            "-Dfile.encoding=UTF-8",
        ];
        let base = format!("-Dbasedir={}", self.build.folder.display());
        [&fixed.map(String::from)[..], &[base], &self.build.pom.test_jvm_args, &self.options.jvm_arg].concat()
    }

    pub fn label(&self, stage: &str) -> String {
        format!("{}: {stage}", self.build.pom.artifact)
    }
}
