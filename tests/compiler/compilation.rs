//! One run of `cargo gpukernel compile`, and what it made.

use std::process::Command;

use gpukernel::LoadedModule;
use gpukernel_model::manifest::Image;
use gpukernel_model::{Chip, Format};
use regex::Regex;
use support::{Output, Project, Run, cpu, llvm_tool};

pub(crate) struct Compilation {
    pub(crate) project: Project,
    pub(crate) output: Output,
}

/// The chips among the words of a build.
pub(crate) fn chips(words: &str) -> Vec<Chip> {
    let chips = words.split_whitespace().filter(|word| !word.contains('='));
    chips.map(|chip| chip.parse().unwrap()).collect()
}

impl Compilation {
    /// Compiles `source` as the file `name`. `words` are chips, `KEY=VALUE` settings and
    /// `--FLAG=VALUE`s. NVIDIA's code goes through ptxas.
    pub(crate) fn new(name: &str, source: impl AsRef<[u8]>, words: &str) -> Self {
        Self::with(name, source, words, |_, _| {})
    }

    /// The same, after `prepare` has added files or changed the command.
    pub(crate) fn with(
        name: &str,
        source: impl AsRef<[u8]>,
        words: &str,
        prepare: impl FnOnce(&Project, &mut Command),
    ) -> Self {
        let project = Project::empty();
        project.write(name, source);
        let mut command = project
            .gpukernel("compile --out-dir out --keep-going --no-cache -j1 --message-format json");
        command.arg(name).args(["--set", "formats=['ptx','cubin']"]);
        let chips: Vec<_> = chips(words).iter().map(Chip::to_string).collect();
        if !chips.is_empty() {
            command.args(["--chips", &chips.join(",")]);
        }
        for word in words.split_whitespace().filter(|word| word.contains('=')) {
            command.args((!word.starts_with("--")).then_some("--set")).arg(word);
        }
        prepare(&project, &mut command);
        Self { output: command.run(), project }
    }

    /// Asserts success, and that LLVM reads from each hsaco what the manifest says of it.
    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        assert!(self.output.status.success(), "{}\n{}", self.rendered(None), self.output.stderr);
        self.images()
            .iter()
            .filter(|image| image.format == Format::Hsaco)
            .for_each(|image| self.read_back(image));
        self
    }

    /// Asserts failure in good order, and gives the diagnostics.
    #[track_caller]
    pub(crate) fn fails(&self) -> String {
        assert_eq!(self.output.status.code(), Some(1), "{}", self.output);
        self.output.never_says("panicked").never_says("crashed");
        self.rendered(None)
    }

    /// The diagnostics, without those that are about other chips than `chip`.
    pub(crate) fn rendered(&self, chip: Option<Chip>) -> String {
        let mut messages = self.output.messages();
        messages.retain(|message| {
            let chips = message["chips"].as_array().filter(|chips| !chips.is_empty());
            chips.zip(chip).is_none_or(|(chips, chip)| chips.contains(&chip.to_string().into()))
        });
        messages
            .iter()
            .filter_map(|message| message["rendered"].as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(crate) fn images(&self) -> Vec<Image> {
        self.project.manifest("out").modules.into_iter().flat_map(|module| module.images).collect()
    }

    /// What `read` gives for each module's image for `chip`.
    pub(crate) fn each_image(&self, chip: Chip, read: impl Fn(&Image) -> String) -> String {
        self.images()
            .iter()
            .filter(|image| image.chip == chip && image.format != Format::Cubin)
            .map(read)
            .collect()
    }

    /// The PTX, or the disassembly and the metadata.
    pub(crate) fn code(&self, image: &Image) -> String {
        match image.format {
            Format::Ptx => self.project.read(format!("out/{}", image.path)),
            _ => {
                self.inspect("llvm-objdump", "-d", image)
                    + &self.inspect("llvm-readelf", "--notes", image)
            }
        }
    }

    pub(crate) fn llvm_ir(&self, image: &Image) -> String {
        self.project.read(self.project.path("out").join(&image.path).with_extension("ll"))
    }

    /// The modules on the cpu, with their images.
    pub(crate) fn on_cpu(&self) -> Vec<(LoadedModule, Image)> {
        let modules = self.project.manifest("out").modules.into_iter().filter_map(|module| {
            let image = module.images.into_iter().find(|image| image.chip == Chip::Cpu)?;
            Some((cpu::load(&self.project.path("out"), &module.name), image))
        });
        modules.collect()
    }

    fn inspect(&self, tool: &str, flag: &str, image: &Image) -> String {
        llvm_tool(tool).arg(flag).arg(self.project.path("out").join(&image.path)).succeeds().stdout
    }

    fn read_back(&self, image: &Image) {
        let notes = self.inspect("llvm-readelf", "--notes", image);
        let target = format!(
            r"amdhsa.target: +'?amdgcn-amd-amdhsa--{}'?\n",
            regex::escape(&image.chip.to_string())
        );
        assert!(Regex::new(&target).unwrap().is_match(&notes), "not for {}:\n{notes}", image.chip);

        let explicit = Regex::new(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+(?:\.type_name:.*\s+)?\.value_kind: +(?:by_value|global_buffer)").unwrap();
        let entries: Vec<_> = notes.split("\n  - .").skip(1).collect();
        assert_eq!(entries.len(), image.kernels.len(), "{notes}");
        for kernel in &image.kernels {
            let entry =
                entries.iter().find(|entry| entry.contains(&format!(" {}.kd\n", kernel.symbol)));
            let theirs = explicit.captures_iter(
                entry.unwrap_or_else(|| panic!("no `{}` in\n{notes}", kernel.symbol)),
            );
            let theirs: Vec<_> = theirs
                .map(|found| (found[1].parse().unwrap(), found[2].parse().unwrap()))
                .collect();
            let ours: Vec<(u32, u32)> = kernel
                .params
                .iter()
                .flat_map(|param| &param.slots)
                .map(|slot| (slot.offset, slot.size))
                .collect();
            assert_eq!(theirs, ours, "the arguments of `{}` on {}", kernel.name, image.chip);
        }
    }
}
