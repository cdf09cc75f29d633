//! Which drivers the loaders are shown. The program here prints the manifests that they would read.

use std::fs;
use std::path::Path;

use crate::eusim;

/// Each API's variables, from the strongest to the weakest.
const OPENCL: [&str; 3] = ["OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"];
const VULKAN: [&str; 3] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"];
const EGL: [&str; 2] = [
    "__EGL_VENDOR_LIBRARY_FILENAMES",
    "__EGL_VENDOR_LIBRARY_DIRS",
];

/// The output and the messages of a script that runs in `folder`, with `settings` such as `A=b C=d`.
fn run(folder: &Path, settings: &str, script: &str) -> [String; 2] {
    let mut command = eusim("exec -- sh -c");
    for variable in OPENCL.iter().chain(&VULKAN).chain(&EGL) {
        command.env_remove(variable);
    }
    let settings = settings.split(' ').filter_map(|word| word.split_once('='));
    let output = command
        .arg(script)
        .envs(settings)
        .current_dir(folder)
        .output()
        .unwrap();
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

fn drivers() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let json = |library| format!(r#"{{"ICD": {{"library_path": "{library}"}}}}"#);
    for (name, text) in [
        ("cl/a-pocl.icd", "libpocl.so.2\n".into()),
        ("cl/mine.icd", "/mine/libigdrcl.so\n".into()),
        ("renamed.so", String::new()),
        ("share/vulkan/icd.d/lvp.json", json("libvulkan_lvp.so")),
        (
            "share/vulkan/icd.d/mine.json",
            json("../libvulkan_intel.so"),
        ),
        ("egl/mine.json", json("/mine/libEGL_mesa.so.0")),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn a_named_driver_is_the_only_one_in_every_form() {
    let folder = drivers();
    let here = folder.path().canonicalize().unwrap().display().to_string();
    let vulkan = format!("{here}/share/vulkan/icd.d/../libvulkan_intel.so");
    let renamed = format!("{here}/renamed.so");
    let (opencl, egl) = ("/mine/libigdrcl.so", "/mine/libEGL_mesa.so.0");
    let cases = [
        ("OCL_ICD_VENDORS=cl", OPENCL[1], opencl),
        ("OCL_ICD_VENDORS=cl/mine.icd", OPENCL[1], opencl),
        (
            "OCL_ICD_VENDORS=mine.icd OPENCL_VENDOR_PATH=cl",
            OPENCL[1],
            opencl,
        ),
        ("OPENCL_VENDOR_PATH=cl", OPENCL[1], opencl),
        ("OCL_ICD_VENDORS=./renamed.so", OPENCL[1], &renamed),
        (
            "OCL_ICD_FILENAMES=libpocl.so.2:libRusticlOpenCL.so.1",
            OPENCL[1],
            "libRusticl",
        ),
        (
            "VK_DRIVER_FILES=share/vulkan/icd.d VK_ICD_FILENAMES=egl",
            VULKAN[1],
            &vulkan,
        ),
        (
            "VK_ICD_FILENAMES=share/vulkan/icd.d/lvp.json:share/vulkan/icd.d/mine.json",
            VULKAN[1],
            &vulkan,
        ),
        (
            "VK_ADD_DRIVER_FILES=share/vulkan/icd.d/mine.json",
            VULKAN[1],
            &vulkan,
        ),
        ("XDG_CONFIG_HOME=share", VULKAN[1], &vulkan),
        ("__EGL_VENDOR_LIBRARY_FILENAMES=egl/mine.json", EGL[1], egl),
        ("__EGL_VENDOR_LIBRARY_DIRS=egl", EGL[1], egl),
    ];
    for (settings, handover, library) in cases {
        let [shown, _] = run(folder.path(), settings, &format!("cat ${handover}/*"));
        assert!(
            shown.contains(library) && shown.matches(".so").count() == 1,
            "{settings}: {shown}"
        );
    }
}

#[test]
fn a_missing_driver_is_not_replaced_and_a_software_one_is_not_run() {
    let folder = drivers();
    let script = "ls $VK_ICD_FILENAMES";
    let [shown, messages] = run(folder.path(), "VK_DRIVER_FILES=typo.json", script);
    assert_eq!(shown, "");
    assert!(
        messages.contains("VK_DRIVER_FILES names typo.json: No such file"),
        "{messages}"
    );

    let settings = "VK_DRIVER_FILES=share/vulkan/icd.d/lvp.json XDG_CONFIG_HOME=share";
    let [shown, messages] = run(folder.path(), settings, script);
    assert_eq!(shown, "mine.json\n");
    assert!(
        messages.contains("VK_DRIVER_FILES is ignored"),
        "{messages}"
    );
}

#[test]
fn a_script_under_exec_can_name_a_driver() {
    let script = "VK_ADD_DRIVER_FILES=a OPENCL_VENDOR_PATH=b \
                  printenv VK_DRIVER_FILES VK_ICD_FILENAMES OCL_ICD_VENDORS";
    assert_eq!(run(Path::new("."), "", script)[0], "a\nb\n");
}
