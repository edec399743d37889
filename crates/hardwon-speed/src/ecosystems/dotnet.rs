//! C#, through the project's own `dotnet build` or through Roslyn.

use std::fs;
use std::path::{Path, PathBuf};

use hardwon_core::{Digest, Error, Result};
use hardwon_jobs::Toolchain;

use super::{BenchFile, Ecosystem, Kit, Survey};
use crate::{CompilerChoice, Mode};

const INSTALL: &str = "Install the .NET SDK, 8 or later, and put `dotnet` on the PATH.";
const OLDEST_MAJOR: u32 = 8;

pub(super) const DOTNET: Ecosystem = Ecosystem {
    languages: &["C#"],
    programs: &["dotnet"],
    needed_even_if_ignored: &[],
    remedies: &[
        (
            "error NU1",
            "Jobs have no network. Run `dotnet restore` in the project once, and try again. Targets older than the installed SDK need that too.",
        ),
        (
            "SocketException",
            "Jobs have no sockets, which `dotnet test` needs. Make `test` run the test program itself, as in: dotnet run --project Tests -c Release",
        ),
        ("error CS0017", "Name the files of one program in `sources` under [speed]."),
    ],
    is_intermediate: |path| path.join("project.assets.json").exists(),
    equip,
};

/// The parts of an installed SDK that Roslyn is run from.
#[derive(Clone, Debug)]
pub(crate) struct Sdk {
    pub dotnet: PathBuf,
    /// The folder of Roslyn's own assemblies.
    pub compiler: PathBuf,
    /// What the host is compiled against.
    pub newest: Target,
    /// What candidates are compiled against.
    pub target: Target,
    pub identity: Digest,
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    major: u32,
    pub references: Vec<PathBuf>,
}

impl Target {
    /// What has to lie beside a program for `dotnet` to run it.
    pub fn runtime_config(&self) -> String {
        let framework = serde_json::json!({ "name": "Microsoft.NETCore.App", "version": format!("{}.0.0", self.major) });
        serde_json::json!({ "runtimeOptions": { "framework": framework, "rollForward": "Major" } })
            .to_string()
    }
}

fn equip(survey: &Survey, toolchain: &mut Toolchain, kit: &mut Kit) -> Result<()> {
    if toolchain.image().is_some() {
        return Err(Error::input(
            "a .NET task can't use an image's toolchain",
            "Leave `backend` under [sandbox] at \"auto\".",
        ));
    }
    let root = find_root()?;
    // conda-forge's build takes its libraries from the folder above.
    toolchain.install(
        root.parent().filter(|above| above.ends_with("lib")).unwrap_or(&root),
        &root.join("dotnet"),
    );
    toolchain.search(&root);
    let installed = ["sdk", "shared/Microsoft.NETCore.App"].map(|part| {
        versions(&root.join(part)).into_iter().map(|(version, _)| version).collect::<Vec<_>>()
    });
    toolchain
        .identity
        .insert("dotnet".into(), format!("SDKs and runtimes {installed:?} at {}", root.display()));
    let is_resident = survey.settings.mode == Mode::Resident;
    let variables = [
        ("DOTNET_ROOT", &*root.to_string_lossy()),
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
        ("DOTNET_EnableDiagnostics", "0"),
        // It maps a file larger than any limit on files.
        ("DOTNET_EnableWriteXorExecute", "0"),
    ];
    // Warm-up is then a number of calls, and not a matter of timers.
    let warm_up = is_resident.then_some(("DOTNET_TC_CallCountingDelayMs", "0"));
    toolchain.variables.extend(
        variables.into_iter().chain(warm_up).map(|(name, value)| (name.into(), value.into())),
    );

    let for_builds = [
        ("DOTNET_CLI_HOME", "{bench}/dotnet"),
        ("XDG_DATA_HOME", "{bench}/dotnet"),
        ("NUGET_PACKAGES", "{bench}/dotnet/packages"),
        ("RestoreSources", "{tools}"),
        ("NuGetAudit", "false"),
        // Making a native launcher takes shared memory, which jobs don't have.
        ("UseAppHost", "false"),
        ("DOTNET_NOLOGO", "1"),
        ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
        ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "0"),
        ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"),
        ("DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK", "1"),
        ("DOTNET_TC_CallCountingDelayMs", "64"),
        // Build servers and further nodes talk through sockets.
        ("DOTNET_CLI_USE_MSBUILD_SERVER", "0"),
        ("UseSharedCompilation", "false"),
        ("DOTNET_PROCESSOR_COUNT", "1"),
    ];
    kit.bench_variables.extend(for_builds.map(|(name, value)| (name, value.to_owned())));
    kit.runs_assemblies = survey.edits(DOTNET.languages);
    // Without it, NuGet takes a lock under /tmp.
    kit.bench_files.push(("dotnet/NuGet/Migrations/1".into(), BenchFile::Text(String::new())));
    let packages = std::env::var_os("NUGET_PACKAGES")
        .map(PathBuf::from)
        .or(std::env::home_dir().map(|home| home.join(".nuget/packages")));
    if let Some(packages) = packages.filter(|folder| folder.is_absolute() && folder.is_dir()) {
        kit.bench_variables.push(("NUGET_FALLBACK_PACKAGES", packages.display().to_string()));
        kit.bench_read.push(packages);
    }

    if survey.settings.compiler == Some(CompilerChoice::Roslyn) {
        let sdk = Sdk::find(&root, survey.settings.framework.as_deref())?;
        toolchain.identity.insert("roslyn".into(), sdk.identity.to_string());
        kit.roslyn = Some(sdk);
    } else if survey.files.iter().any(|file| {
        file.folder().is_empty()
            && [".csproj", ".sln", ".slnx"].iter().any(|end| file.as_str().ends_with(end))
    }) {
        kit.default_build = kit.default_build.or(Some("dotnet build -c Release"));
    }
    Ok(())
}

fn find_root() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path)
        .flat_map(|folder| [folder.join("../lib/dotnet"), folder].into_iter().rev());
    let programs = folders
        .chain(std::env::var_os("DOTNET_ROOT").map(PathBuf::from))
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| fs::canonicalize(folder.join("dotnet")));
    let mut roots = programs.filter_map(|program| Some(program.parent()?.to_owned()));
    roots
        .find(|root| root.join("sdk").is_dir())
        .ok_or_else(|| Error::input("no .NET SDK was found", INSTALL))
}

/// The folders in `folder` that are named by a version, oldest first.
fn versions(folder: &Path) -> Vec<(Vec<u32>, PathBuf)> {
    let numbers = |name: &str| {
        name.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .map(|entry| (numbers(&entry.file_name().to_string_lossy()), entry.path()))
        .filter(|(version, _)| !version.is_empty())
        .collect();
    found.sort();
    found
}

impl Sdk {
    fn find(root: &Path, framework: Option<&str>) -> Result<Self> {
        let target = |(version, pack): (Vec<u32>, PathBuf)| {
            let files = fs::read_dir(pack.join(format!("ref/net{}.0", version[0])))
                .ok()?
                .flatten()
                .map(|entry| entry.path());
            let mut references: Vec<_> =
                files.filter(|file| file.extension().is_some_and(|end| end == "dll")).collect();
            references.sort();
            (version[0] >= OLDEST_MAJOR).then_some(Target { major: version[0], references })
        };
        let targets: Vec<Target> = versions(&root.join("packs/Microsoft.NETCore.App.Ref"))
            .into_iter()
            .filter_map(target)
            .collect();
        let (Some(newest), Some((_, sdk))) = (targets.last(), versions(&root.join("sdk")).pop())
        else {
            return Err(Error::input(
                format!("{} has no SDK with a reference pack", root.display()),
                INSTALL,
            ));
        };
        let name = |target: &Target| format!("net{}.0", target.major);
        let Some(target) = targets.iter().rfind(|target| {
            framework.is_none_or(|wanted| name(target).eq_ignore_ascii_case(wanted))
        }) else {
            let remedy = format!(
                "Install that version's SDK, or choose from: {}.",
                targets.iter().map(name).collect::<Vec<_>>().join(", ")
            );
            return Err(Error::input(
                format!("there is no reference pack for {}", framework.unwrap_or_default()),
                remedy,
            ));
        };
        let compiler = sdk.join("Roslyn/bincore");
        let parts = Self::assemblies_in(&compiler).into_iter().chain(target.references.clone());
        let digests = parts
            .map(|part| Digest::of_reader(fs::File::open(part)?))
            .collect::<std::io::Result<Vec<_>>>()?;
        let identity = Digest::of_value(&(
            crate::build::HOST_SOURCE,
            digests,
            target.runtime_config(),
            newest.major,
        ));
        Ok(Self {
            dotnet: root.join("dotnet"),
            compiler,
            newest: newest.clone(),
            target: target.clone(),
            identity,
        })
    }

    pub fn assemblies_in(compiler: &Path) -> [PathBuf; 2] {
        ["Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"]
            .map(|name| compiler.join(name))
    }
}
