//! The vendors' documented cases, and properties that hold for any set of images.

use super::*;
use crate::Specialization;

/// Reads `sm_80.cubin`, `sm_90.ptx.87` or `gfx942`.
fn image(text: &str) -> Candidate {
    let mut parts = text.split('.');
    let chip: Chip = parts.next().unwrap().parse().unwrap();
    let format = match (chip, parts.next()) {
        (Chip::Amd(_), _) => Format::Hsaco,
        (Chip::Cpu, _) => Format::Object,
        (_, Some("cubin")) => Format::Cubin,
        (_, Some("fatbin")) => Format::Fatbin,
        _ => Format::Ptx,
    };
    let ptx_version = parts.next().map(|version| PtxVersion(version.parse().unwrap()));
    Candidate { chip, format, ptx_version, abi: None }
}

fn nvidia(number: u16, cuda: (u32, u32)) -> Device {
    Device::Nvidia(NvidiaDevice { number, cuda })
}

fn named(name: &str) -> Device {
    Device::named(name).unwrap()
}

/// `expected` is the images that fit, best first, or the reasons why none does.
#[track_caller]
fn check(device: Device, images: &str, expected: &str) {
    let names: Vec<_> = images.split(' ').collect();
    let outcome = match device.select(&names.iter().map(|name| image(name)).collect::<Vec<_>>()) {
        Ok(ranked) => ranked.iter().map(|&index| names[index]).collect::<Vec<_>>().join(" "),
        Err(misfits) => format!("{misfits:?}"),
    };
    assert_eq!(outcome, expected);
}

#[test]
fn the_nearest_cubin_comes_first_then_the_nearest_ptx() {
    check(
        named("sm_89"),
        "sm_70.ptx sm_89.ptx sm_80.cubin sm_86.cubin sm_90.ptx sm_75.cubin",
        "sm_86.cubin sm_80.cubin sm_89.ptx sm_70.ptx",
    );
    check(named("sm_90"), "sm_90.ptx sm_90a.ptx", "sm_90a.ptx sm_90.ptx");
    check(named("sm_80"), "sm_86.cubin sm_75.cubin gfx942", "[Newer, Generation, Vendor(Rocdl)]");
    check(named("sm_130"), "sm_120.cubin sm_120.ptx", "sm_120.ptx");
}

#[test]
fn a_fatbin_counts_as_the_better_of_its_parts() {
    check(named("sm_86"), "sm_86.ptx sm_80.fatbin", "sm_80.fatbin sm_86.ptx");
    check(named("sm_90"), "sm_80.fatbin sm_86.ptx", "sm_86.ptx sm_80.fatbin");
    check(nvidia(80, (11, 4)), "sm_80.fatbin.88", "sm_80.fatbin.88");
}

#[test]
fn tegra_shares_no_machine_code() {
    check(named("sm_87"), "sm_80.cubin sm_80.ptx sm_87.cubin", "sm_87.cubin sm_80.ptx");
    check(named("sm_89"), "sm_87.cubin", "[Tegra]");
}

#[test]
fn suffixes_narrow_where_code_runs() {
    let runs_on = |name| {
        let fits = |&number: &u16| nvidia(number, (13, 0)).select(&[image(name)]).is_ok();
        [90, 100, 101, 103, 107, 110, 120, 121].into_iter().filter(fits).collect::<Vec<_>>()
    };
    assert_eq!(runs_on("sm_90a.ptx"), [90]);
    assert_eq!(runs_on("sm_100a.cubin"), [100]);
    assert_eq!(runs_on("sm_100f.ptx"), [100, 103, 107]);
    assert_eq!(runs_on("sm_103f.cubin"), [103, 107]);
    assert_eq!(runs_on("sm_110f.ptx"), [110]);
    assert_eq!(runs_on("sm_120f.ptx"), [120, 121]);
}

#[test]
fn ptx_must_be_known_to_the_driver() {
    let table = [((10, 0), 63), ((11, 8), 78), ((12, 5), 85), ((12, 6), 85), ((12, 8), 87)];
    for (cuda, ptx) in table.into_iter().chain([((12, 9), 88), ((13, 0), 90)]) {
        assert_eq!(NvidiaDevice { number: 80, cuda }.ptx(), PtxVersion(ptx));
    }
    check(nvidia(90, (12, 0)), "sm_90.ptx.83 sm_80.ptx.70", "sm_80.ptx.70");
    check(
        nvidia(90, (12, 0)),
        "sm_90.ptx.83",
        "[Ptx { version: PtxVersion(83), known: PtxVersion(80) }]",
    );
}

#[test]
fn amd_takes_the_closest_target_id() {
    check(
        named("gfx942:sramecc+:xnack-"),
        "gfx9-4-generic gfx942 gfx942:xnack+ gfx942:xnack- gfx950",
        "gfx942:xnack- gfx942 gfx9-4-generic",
    );
    check(
        named("gfx90a:sramecc+:xnack-"),
        "gfx9-generic gfx908 gfx90a:sramecc-",
        r#"[OtherFamily, OtherChip, Mode { name: "sramecc", on: false }]"#,
    );
    check(Device::Amd(AmdDevice::new("gfx1101", (6, 3))), "gfx11-generic", "[Generic]");
    check(Device::Amd(AmdDevice::new("gfx1101", (6, 4))), "gfx11-generic", "gfx11-generic");
}

fn random_image(random: &mut fastrand::Rng) -> Candidate {
    let chip = random.choice(Chip::known().collect::<Vec<_>>()).unwrap();
    let suffixes: &[_] = match chip {
        Chip::Nvidia(_) => &[".ptx", ".ptx.88", ".cubin", ".fatbin"],
        Chip::Amd(chip) if chip.version().0 == 9 => &["", ":xnack+", ":xnack-"],
        _ => &[""],
    };
    image(&format!("{chip}{}", random.choice(suffixes).unwrap()))
}

fn random_device(random: &mut fastrand::Rng) -> Device {
    match random_image(random).chip {
        Chip::Nvidia(chip) => nvidia(chip.number(), (random.u32(10..14), random.u32(0..9))),
        Chip::Amd(chip) => {
            let mode = random.choice([":xnack+", ":xnack-"]).unwrap();
            let id = format!("{}{mode}", random.choice(chip.members()).unwrap());
            Device::Amd(AmdDevice::new(&id, (6, random.u32(0..5))))
        }
        Chip::Cpu => Device::Cpu,
    }
}

fn for_random_cases(property: impl Fn(&Device, Vec<Candidate>, &mut fastrand::Rng)) {
    for seed in 0..400 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let images = (0..random.usize(..24)).map(|_| random_image(random)).collect();
        property(&random_device(random), images, random);
    }
}

#[test]
fn what_is_chosen_can_run_and_what_is_not_has_a_reason() {
    for_random_cases(|device, images, _| match device.select(&images) {
        Err(misfits) => assert_eq!(misfits.len(), images.len()),
        Ok(ranked) => {
            for image in ranked.into_iter().map(|index| images[index]) {
                let sound = match (device, image.chip) {
                    (Device::Nvidia(device), Chip::Nvidia(chip)) => {
                        let exact = chip.specialization() == Specialization::Architecture;
                        let version = image.ptx_version.unwrap_or(chip.min_ptx());
                        chip.number() <= device.number
                            && (!exact || chip.number() == device.number)
                            && (image.format != Format::Ptx || version <= device.ptx())
                            && (image.format != Format::Cubin
                                || chip.number() / 10 == device.number / 10)
                    }
                    (Device::Amd(device), Chip::Amd(chip)) => {
                        let id = device.to_string();
                        chip.members().iter().any(|member| id.starts_with(member))
                            && chip.xnack().is_none_or(|on| on == id.ends_with('+'))
                    }
                    (device, chip) => *device == Device::Cpu && chip == Chip::Cpu,
                };
                assert!(sound, "{image:?} on {device:?}");
            }
        }
    });
}

#[test]
fn order_and_further_images_never_worsen_the_choice() {
    for_random_cases(|device, mut images, random| {
        let best = |images: &[Candidate]| {
            device.select(images).ok().map(|ranked| device.judge(&images[ranked[0]]).unwrap())
        };
        let before = best(&images);
        random.shuffle(&mut images);
        assert_eq!(best(&images), before, "{device:?}");
        images.push(random_image(random));
        assert!(best(&images) >= before, "{device:?}");
    });
}

#[test]
fn the_suggested_chip_runs() {
    for_random_cases(|device, _, _| {
        let chip = device.suggested_chip().unwrap();
        assert!(device.select(&[image(&chip.to_string())]).is_ok(), "{chip} on {device:?}");
    });
}
