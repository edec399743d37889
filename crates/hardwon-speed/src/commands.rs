//! The task's commands: what they need, and which files they freeze.

use std::collections::{BTreeMap, BTreeSet};

use hardwon_core::{Error, RelPath, Result};
use hardwon_jobs::{Command, Toolchain};
use hardwon_source::{is_test, language_name};

use crate::SpeedSettings;
use crate::ecosystems::{Kit, Survey, rust};

const DRIVER: &str = "it is the driver";

#[derive(Debug)]
pub(crate) struct Commands {
    /// Steps, of which there are none if Roslyn builds.
    pub build: Vec<Command>,
    /// Steps, of which there are none if there are no tests.
    pub test: Vec<Command>,
    pub run: Command,
    pub generate: Option<Command>,
    pub check: Option<Command>,
    pub profile: Option<Command>,
}

impl Commands {
    pub fn parse(settings: &SpeedSettings) -> Result<Self> {
        let optional = |key, text: &Option<String>, required, optional| {
            text.as_ref().map(|text| Command::parse(key, text, required, optional)).transpose()
        };
        let steps = |key, text: &Option<String>| {
            text.as_ref().map_or(Ok(Vec::new()), |text| Command::parse_steps(key, text))
        };
        let commands = Self {
            build: steps("build", &settings.build)?,
            test: steps("test", &settings.test)?,
            run: Command::parse("run", &settings.run, &[], &[])?,
            generate: optional("generate", &settings.generate, &["{seed}"], &[])?,
            check: optional("check", &settings.check, &["{answer}"], &["{case}", "{expected}"])?,
            profile: optional("profile", &settings.profile, &[], &[])?,
        };
        let rebuilds = |command: &&Command| {
            command.words[0] == "cargo"
                || command.words.starts_with(&["dotnet".into(), "run".into()])
        };
        match commands.on_artifacts().find(rebuilds) {
            None => Ok(()),
            Some(command) => Err(Error::input(
                format!(
                    "`{}` would build again, and only `build` and `test` may",
                    command.words.join(" ")
                ),
                "Build it in `build`, and name the program itself, such as target/release/NAME or `dotnet bin/Release/net10.0/NAME.dll`.",
            )),
        }?;
        Ok(commands)
    }

    /// The commands that run what the build made.
    pub fn on_artifacts(&self) -> impl Iterator<Item = &Command> {
        [&self.run].into_iter().chain(&self.generate).chain(&self.check).chain(&self.profile)
    }

    /// The words of `build`, `test` and `run`.
    pub fn words(&self) -> Vec<&str> {
        self.build.iter().chain(&self.test).chain([&self.run]).flat_map(Command::mentions).collect()
    }

    /// Adds the build steps that the task leaves to `kit`, and finds every program.
    pub fn complete(
        &mut self,
        kit: &Kit,
        files: &BTreeSet<RelPath>,
        toolchain: &mut Toolchain,
    ) -> Result<()> {
        if self.build.is_empty() && kit.roslyn.is_none() {
            match kit.default_build {
                Some(build) => self.build = Command::parse_steps("build", build)?,
                None if kit.last_build_step.is_some() && !kit.needs_shim => {}
                None => {
                    return Err(Error::input(
                        "the task has no `build`, and the project's folder has no Cargo.toml, CMakeLists.txt, Makefile or .csproj for the files in `edit`",
                        "Correct `edit`, or add the command that builds them or, for C#, compiler = \"roslyn\".",
                    ));
                }
            }
        }
        let others = self
            .generate
            .iter_mut()
            .chain(&mut self.check)
            .chain(&mut self.profile)
            .chain([&mut self.run]);
        for command in self.build.iter_mut().chain(&mut self.test).chain(others) {
            let program =
                RelPath::new(&command.words[0]).ok().filter(|_| command.words[0].contains('/'));
            if let Some(program) = program.filter(|program| {
                kit.runs_assemblies
                    && !files.contains(program)
                    && !program.as_str().contains("/python")
            }) {
                command.words.splice(..1, ["dotnet".into(), format!("{program}.dll")]);
            }
            // The script's first line names the environment by a path that may have moved.
            if let Some(folder) = command.words[0].strip_suffix("pytest").filter(|folder| {
                folder.ends_with('/') || folder.is_empty() && toolchain.has_virtual_environment()
            }) {
                command
                    .words
                    .splice(..1, [format!("{folder}python3"), "-m".into(), "pytest".into()]);
            }
            toolchain.equip(command)?;
            if let [cargo, plugin, ..] = &command.words[..]
                && cargo == "cargo"
                && !rust::BUILT_IN.contains(&plugin.as_str())
            {
                let _ = toolchain.add_program(&format!("cargo-{plugin}"));
            }
        }
        self.build.extend(kit.last_build_step.clone().filter(|_| kit.roslyn.is_none()));
        Ok(())
    }

    /// The driver, generator and checker, and the scripts that build and test.
    pub fn harness_files(&self, survey: &Survey) -> BTreeMap<RelPath, &'static str> {
        let named =
            |command: &Command| command.mentions().flat_map(RelPath::new).collect::<Vec<_>>();
        let built: BTreeSet<RelPath> = self.build.iter().flat_map(named).collect();
        // Compilers are given sources, and interpreters scripts.
        let script = |step: &Command| {
            step.words.iter().take(2).flat_map(|word| RelPath::new(word)).find(|word| {
                survey.files.contains(word)
                    && language_name(word).is_none_or(|name| name == "Python")
            })
        };
        let mut frozen: BTreeMap<_, _> =
            [(&self.build, "it is a build script"), (&self.test, "it runs the tests")]
                .into_iter()
                .flat_map(|(steps, role)| {
                    steps.iter().filter_map(script).map(move |file| (file, role))
                })
                .collect();
        let is_named_driver = |file: &&&RelPath| {
            matches!(
                &*file.file_name().split('.').next().unwrap_or_default().to_lowercase(),
                "driver" | "harness"
            )
        };
        frozen.extend(
            survey.editable.iter().filter(is_named_driver).map(|&file| (file.clone(), DRIVER)),
        );
        for (command, role) in [
            (self.generate.as_ref(), "it is the generator"),
            (self.check.as_ref(), "it is the checker"),
            (Some(&self.run), DRIVER),
        ] {
            for word in command.into_iter().flat_map(named) {
                let is_program = language_name(&word).is_none() && built.contains(&word);
                let sources = survey.files.iter().filter(|file| {
                    **file == word && !is_program || rust::is_entry_point(file, &word)
                });
                frozen.extend(sources.map(|file| (file.clone(), role)));
            }
        }
        // A program that is one file is not a driver of something else.
        let has_other_source = survey.editable.iter().any(|&file| {
            !frozen.contains_key(file) && language_name(file).is_some() && !is_test(file)
        });
        frozen.retain(|file, role| {
            *role != DRIVER
                || has_other_source
                    && !survey.settings.edit.iter().any(|named| named == file.as_str())
        });
        frozen
    }
}
