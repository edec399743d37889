//! C and C++, with make or CMake.

use hardwon_core::Result;
use hardwon_jobs::{Toolchain, cores};

use super::{Ecosystem, Kit, Shim, Survey, is_among};

pub(crate) const CMAKE_BUILD: &str =
    "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build";
const COMPILERS: &[&str] = &["cc", "c++", "gcc", "g++", "clang", "clang++"];
const CLANG_FLAGS: &[&str] = &["-falign-functions=64", "-falign-loops=64"];
/// GCC counts a loop that is entered by a jump as a jump's target, and not as a loop.
const GCC_FLAGS: &[&str] = &["-falign-functions=64", "-falign-loops=64", "-falign-jumps=64"];

pub(super) const C: Ecosystem = Ecosystem {
    languages: &["C", "C++"],
    programs: &[],
    needed_even_if_ignored: &[],
    remedies: &[
        (
            ".h: No such file",
            "If that header is ignored by git, name it in `include` under [speed]. If it is outside the project and /usr, name its folder in `read` under [sandbox].",
        ),
        (
            "FetchContent",
            "Jobs have no network. Put that dependency in the project, or turn off the part that downloads it with an option in `build`.",
        ),
    ],
    is_intermediate: |path| {
        is_among(&["CMakeFiles"], path.file_name()) || is_among(&["o", "a", "d"], path.extension())
    },
    equip,
};

fn equip(survey: &Survey, toolchain: &mut Toolchain, kit: &mut Kit) -> Result<()> {
    let is_numbered = |word: &&str| {
        word.rsplit_once('-').is_some_and(|(name, version)| {
            COMPILERS.contains(&name) && version.parse::<u32>().is_ok()
        })
    };
    for name in COMPILERS.iter().copied().chain(survey.words.iter().copied().filter(is_numbered)) {
        let Ok(compiler) = toolchain.add_tool(name, "") else { continue };
        let is_clang = name.contains("clang")
            || compiler.canonicalize().is_ok_and(|real| {
                toolchain.image().is_none()
                    && real.file_name().is_some_and(|real| real.to_string_lossy().contains("clang"))
            });
        kit.shims.push(Shim {
            name: name.into(),
            compiler,
            flags: if is_clang { CLANG_FLAGS } else { GCC_FLAGS },
        });
    }
    // A script may call them. If one is needed and missing, the build says so.
    for name in ["cmake", "make", "ninja"] {
        let _ = toolchain.add_tool(name, "");
    }
    kit.needs_shim = true;
    kit.bench_variables.push(("CMAKE_BUILD_PARALLEL_LEVEL", cores().to_string()));
    let has_makefile = ["Makefile", "makefile", "GNUmakefile"].iter().any(|name| survey.has(name));
    kit.default_build = kit
        .default_build
        .or(survey.has("CMakeLists.txt").then_some(CMAKE_BUILD))
        .or(has_makefile.then_some("make"));
    Ok(())
}
