//! Keeps a scenario's `shader.options` from making ocloc write the user's files.
//!
//! ocloc runs in a folder of its own, which is then removed. An option can reach outside that folder
//! only by a path, or by asking for one of IGC's dumps, which have a folder under `/tmp`.

/// IGC looks for this anywhere in the options, even within a macro's value. It then takes its debug
/// flags from between the next two single quotes.
const DEBUG_FLAGS: &str = "-igc_opts";
/// Parts of the names of the debug flags that write files, in lower case.
const WRITING_FLAGS: [&str; 5] = ["dump", "output", "stats", "metrics", "visabinary"];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ForbiddenOption {
    #[error(
        "list folders in `shader.include`, and not in `shader.options`, so that the cache sees their files"
    )]
    Include,
    #[error(
        "`shader.options` has `{0}`, and a scenario may not give the compiler a path or make it write \
         files; for IGC's dumps, set IGC_ShaderDumpEnable=1 in the environment"
    )]
    Writes(String),
}

pub fn has_debug_flags(options: &str) -> bool {
    options.contains(DEBUG_FLAGS)
}

pub fn check(options: &str) -> Result<(), ForbiddenOption> {
    let is_path = |text: &str| text.contains(['/', '\\']) || text.contains("..");
    let forbid = |word: &str| Err(ForbiddenOption::Writes(word.to_owned()));
    let mut previous = "";
    for word in words(options) {
        if word.starts_with("-I") || word.starts_with("-include") {
            return Err(ForbiddenOption::Include);
        }
        // A macro's value may divide, and `-s` only names the source in debug information.
        let is_text = word.starts_with("-D") || ["-D", "-s"].contains(&previous);
        if word.contains("-dump") || word.starts_with('@') || !is_text && is_path(word) {
            return forbid(word);
        }
        previous = word;
    }
    for (at, _) in options.match_indices(DEBUG_FLAGS) {
        for flag in options[at..].split('\'').nth(1).unwrap_or("").split(',') {
            let lower = flag.to_lowercase();
            if is_path(flag) || WRITING_FLAGS.iter().any(|part| lower.contains(part)) {
                return forbid(flag);
            }
        }
    }
    Ok(())
}

/// Splits at white space, but for that between double quotes.
fn words(options: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let words = options.split(move |letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_options_pass() {
        for options in [
            "-cl-std=CL2.0 -cl-fast-relaxed-math -w -Werror -ze-opt-large-register-file",
            "-DHALF=1.0/2 -D THIRD=1.0/3 -DQUARTER=\"1.0 / 4\" -DDUMP=0",
            "-g -s /src/kernel.cl",
            "-igc_opts 'VISAOptions=-noschedule,DisableLoopUnroll=1' -DHALF=1.0/2",
        ] {
            assert_eq!(check(options), Ok(()), "{options}");
        }
    }

    #[test]
    fn an_option_that_could_write_is_named() {
        for (options, named) in [
            ("-w -dump-opt-llvm=notes", "-dump-opt-llvm=notes"),
            ("-DA=-dump-opt-llvm=/notes", "-DA=-dump-opt-llvm=/notes"),
            ("-igc_opts 'A=1,ShaderDumpEnable=1'", "ShaderDumpEnable=1"),
            ("-DA=\"-igc_opts 'Log=../notes'\"", "Log=../notes"),
            ("-Xfinalizer -outputCisaBinaryName /notes", "/notes"),
            ("@more", "@more"),
        ] {
            let refusal = ForbiddenOption::Writes(named.to_owned());
            assert_eq!(check(options), Err(refusal), "{options}");
        }
    }
}
