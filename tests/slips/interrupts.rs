//! What is said, kept and removed when a signal ends a run.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::Folder;

const SIGTERM: i32 = 15;
const ENDLESS: &str = "\
top:
add(16) g4<1>D g4<8,8,1>D 1D { align1 1H @1 };
while(16) JIP: top { align1 1H };
send(8) nullUD g126UD nullUD 0x02000000 0x00000000 thread_spawner { align1 WE_all 1Q @1 EOT };
";

fn endless() -> Folder {
    let folder = Folder::new();
    folder.write("loop.asm", ENDLESS);
    folder.write(
        "loop.toml",
        "format = 1\nplatform = 'tgl'\nshader.file = 'loop.asm'\nwork = { global = 16, local = 16 }",
    );
    folder
}

fn terminate(child: &mut Child) {
    let mut kill = Command::new("sh");
    kill.args(["-c", "kill $0", &child.id().to_string()]);
    assert!(kill.status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(SIGTERM));
}

/// Ends the command once it logs a dispatch, and gives what it then says.
fn interrupted(folder: &Folder, arguments: &str) -> String {
    let mut command = folder.eusim(arguments);
    let mut child = command.arg("-vv").stderr(Stdio::piped()).spawn().unwrap();
    let (mut log, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    let mut lines = log.by_ref().lines();
    assert!(lines.any(|line| line.unwrap().contains("dispatch groups")));
    terminate(&mut child);
    log.read_to_string(&mut said).unwrap();
    said
}

#[test]
fn an_interrupted_run_says_how_far_it_came_and_keeps_the_earlier_page() {
    let folder = endless();
    folder.write("r.html", "<p>earlier");
    let said = interrupted(&folder, "run loop.toml --report r.html");
    assert!(said.contains("loop.toml: interrupted after"), "{said}");
    assert!(said.contains("with 0 of 1 groups ended"), "{said}");
    assert_eq!(folder.read("r.html"), b"<p>earlier");
}

#[test]
fn an_interrupted_point_does_not_count_as_done() {
    let folder = endless();
    let said = interrupted(&folder, "sweep loop.toml --axis machine.subslices=1");
    assert!(
        said.contains("interrupted with 0 of 1 points done"),
        "{said}"
    );
    assert!(!folder.path("cache/eusim/points").exists());
}

#[test]
fn an_interrupted_compiler_leaves_no_folder_and_no_process() {
    let folder = Folder::new();
    let started = folder.path("started");
    let note = format!("echo $$ >{0}.new; mv {0}.new {0}", started.display());
    folder.write(
        "ocloc",
        format!("#!/bin/sh\nmktemp -d\n{note}\nexec sleep 600\n"),
    );
    fs::set_permissions(folder.path("ocloc"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = folder.eusim("run saxpy.toml --set shader.file=saxpy.cl");
    command.env(
        "PATH",
        format!("{}:/usr/bin:/bin", folder.path("").display()),
    );
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while !started.exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    terminate(&mut child);
    assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
    let compiler = fs::read_to_string(started).unwrap();
    assert!(!fs::exists(format!("/proc/{}", compiler.trim())).unwrap());
}
