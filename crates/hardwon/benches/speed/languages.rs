//! One program of three kernels in each language, and edits to it whose effect is known.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::workload::Trial;

pub const KERNELS: usize = 3;

pub struct Language {
    pub name: &'static str,
    file: &'static str,
    program: &'static str,
    task: &'static str,
    /// How often a case repeats its kernel. Against 200, and with what both sides pay besides, that is about 10% more.
    rounds: &'static str,
    /// A statement that does nothing with the number `#`, and a branch that never runs `#`.
    idle: [&'static str; 2],
    first_length: usize,
}

pub const RUST: Language = Language {
    name: "Rust",
    file: "program.rs",
    program: include_str!("kernels/program.rs"),
    task: "build = \"rustc -O program.rs\"\nrun = \"./program\"",
    rounds: "223",
    idle: ["black_box(#u32);", "if black_box(false) { # }"],
    first_length: 20_000,
};

pub const OTHERS: [Language; 4] = [
    Language {
        name: "C",
        file: "program.c",
        program: include_str!("kernels/program.c"),
        task: "build = \"cc -O2 program.c -o program\"\nrun = \"./program\"",
        rounds: "222",
        idle: ["sink = #u;", "if (length == 0) { # }"],
        first_length: 20_000,
    },
    Language {
        name: "C++",
        file: "program.cpp",
        program: include_str!("kernels/program.cpp"),
        task: "build = \"c++ -O2 program.cpp -o program\"\nrun = \"./program\"",
        rounds: "224",
        idle: ["{ volatile unsigned idle = #u; }", "if (data.empty()) { # }"],
        first_length: 1000,
    },
    Language {
        name: "Python",
        file: "program.py",
        program: include_str!("kernels/program.py"),
        task: "run = \"python3 -S program.py\"\nmode = \"resident\"",
        rounds: "222",
        idle: ["_ = #;", "if not data: #"],
        first_length: 300,
    },
    Language {
        name: "C#",
        file: "Program.cs",
        program: include_str!("kernels/Program.cs"),
        task: "compiler = \"roslyn\"\nrun = \"dotnet out/program.dll\"\nmode = \"resident\"\nwarmup = 10",
        rounds: "222",
        idle: ["_ = Math.Abs(#L);", "if (data.Length == 0) { # }"],
        first_length: 5000,
    },
];

impl Language {
    pub fn trial(&self, kernel: usize, length: usize) -> Trial {
        let trial = Trial::new();
        trial.write(self.file, self.program);
        trial.write(
            "hardwon.toml",
            &format!(
                "[speed]\nedit = [\"{}\"]\n{}\ngenerate = \"echo {kernel} {length} {{seed}}\"\n",
                self.file, self.task
            ),
        );
        trial
    }

    /// For each kernel, the length of data at which a case takes about `seconds` here.
    pub fn lengths_for(&self, seconds: f64) -> [usize; KERNELS] {
        std::array::from_fn(|kernel| {
            let first = if kernel == 0 { self.first_length } else { self.first_length / 8 + 200 };
            (0..2).fold(first, |length, _| {
                let checked = self.trial(kernel, length).hardwon(&["check"]);
                let milliseconds: f64 = checked["calibration"]["public cases"]
                    .as_str()
                    .unwrap()
                    .split(' ')
                    .nth(1)
                    .unwrap()
                    .parse()
                    .unwrap();
                (length as f64 * seconds * 1e3 / milliseconds) as usize
            })
        })
    }

    /// It leaves out some of the identical rounds.
    pub fn faster(&self) -> String {
        self.reply(&["(#)", " #;"].iter().fold(self.program.to_owned(), |program, place| {
            program.replace(&place.replace('#', self.rounds), &place.replace('#', "200"))
        }))
    }

    /// Dead branches and statements that do nothing, in random amounts at the top of each kernel.
    pub fn idle_edit(&self, seed: u64) -> String {
        let mut random = StdRng::seed_from_u64(seed);
        let mut filler = || {
            let statements: String = (0..random.random_range(1..24))
                .map(|_| self.idle[0].replace('#', &random.random::<u32>().to_string()))
                .collect();
            if random.random() { self.idle[1].replace('#', &statements) } else { statements }
        };
        let fill = |line: &str| match line.ends_with(" filler") {
            true => format!("{}{}\n", &line[..line.len() - line.trim_start().len()], filler()),
            false => format!("{line}\n"),
        };
        self.reply(&self.program.lines().map(fill).collect::<String>())
    }

    fn reply(&self, program: &str) -> String {
        serde_json::json!({ "hypothesis": "Its effect is known.", "files": { self.file: program } })
            .to_string()
    }
}
