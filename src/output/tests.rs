use std::path::Path;

use anyhow::{Result, bail};

use super::file;
use super::folder::Contents;
use crate::support::files;
use crate::support::scratch::Scratch;

/// Its manifest is `list`, with a name on each line.
const LISTED: Contents = Contents {
    name: "list",
    manifest: "list",
    listed_in: &|folder| files::read_text(&folder.join("list")).unwrap_or_default().lines().map(String::from).collect(),
};

fn publish(folder: &Path, names: &[&str]) -> Result<()> {
    let fill = |staging: &Path| {
        names.iter().try_for_each(|name| files::write(&staging.join(name), "ours"))?;
        files::write(&staging.join("list"), [names, &["list"]].concat().join("\n"))
    };
    LISTED.publish(folder, fill).map(drop)
}

#[test]
fn publishing_removes_what_the_manifest_lists_and_nothing_else() {
    let scratch = Scratch::new();
    let (folder, outside) = (scratch.path().join("out"), scratch.write("outside", "theirs"));
    publish(&folder, &["a", "old/b", "shared/c"]).unwrap();
    scratch.write("out/list", "list\na\nold/b\nshared/c\n../outside");
    scratch.write("out/shared/theirs", "theirs");
    scratch.write("out/.git/HEAD", "theirs");
    publish(&folder, &["a", "d"]).unwrap();
    assert_eq!(files::names_within(&folder).unwrap(), [".git/HEAD", "a", "d", "list", "shared/theirs"]);
    assert!(outside.exists() && !folder.join("old").exists());

    for taken in ["shared/theirs", "shared", ".git/HEAD/deeper"] {
        assert!(publish(&folder, &[taken]).unwrap_err().to_string().contains("would be overwritten"), "{taken}");
    }
    assert_eq!(files::names_within(&folder).unwrap().len(), 5);
}

#[test]
fn a_failure_leaves_the_earlier_files_and_no_new_folder() {
    let scratch = Scratch::new();
    let fail = |staging: &Path| -> Result<()> {
        files::write(&staging.join("a"), "half")?;
        bail!("the disk is full")
    };
    publish(scratch.path(), &["a"]).unwrap();
    assert!(
        LISTED.publish(scratch.path(), fail).is_err() && LISTED.publish(&scratch.path().join("new"), fail).is_err()
    );
    assert_eq!(files::read_text(&scratch.path().join("a")).unwrap(), "ours");
    assert_eq!(scratch.path().read_dir().unwrap().count(), 2);
}

#[test]
fn files_that_a_stopped_command_left_without_a_manifest_are_still_ours() {
    let scratch = Scratch::new();
    scratch.write("a", "half");
    scratch.write(".firstfail-replacing-list", "a\nlist");
    assert!(LISTED.is_half_replaced(scratch.path()));
    publish(scratch.path(), &["a"]).unwrap();
    assert_eq!(files::names_within(scratch.path()).unwrap(), ["a", "list"]);
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_link_and_its_permissions_and_a_circle_of_links_ends() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    let (real, link) = (scratch.write("real", "old"), scratch.path().join("link"));
    std::fs::set_permissions(&real, std::fs::Permissions::from_mode(0o600)).unwrap();
    symlink("real", &link).unwrap();
    file::write(&link, "new").unwrap();
    assert!(link.is_symlink() && files::read_text(&real).unwrap() == "new");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    symlink("circle", scratch.path().join("circle")).unwrap();
    assert!(file::resolved(&scratch.path().join("circle")).ends_with("circle"));
}
