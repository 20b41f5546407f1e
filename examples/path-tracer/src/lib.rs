//! Some spheres, and the launch that renders them.

#![deny(unsafe_code)]

use glam::Vec3;
use gpukernel::{Device, Launch};
use tracer::{Camera, Material, Sphere};

/// The module `tracer`.
pub mod kernels {
    gpukernel::include_kernels!();
}

const SCENE: [Sphere; 5] = [
    sphere([0.0, -100.5, -1.0], 100.0, [0.6, 0.6, 0.55], Material::Matte),
    sphere([-1.05, 0.0, -1.2], 0.5, [0.8, 0.25, 0.2], Material::Matte),
    sphere([0.0, 0.0, -1.6], 0.5, [0.9, 0.9, 0.9], Material::Mirror),
    sphere([1.05, 0.0, -1.2], 0.5, [0.2, 0.4, 0.8], Material::Matte),
    sphere([0.3, -0.35, -0.6], 0.15, [6.0, 5.0, 3.0], Material::Lamp),
];

const fn sphere(centre: [f32; 3], radius: f32, colour: [f32; 3], material: Material) -> Sphere {
    Sphere { centre: Vec3::from_array(centre), radius, colour: Vec3::from_array(colour), material }
}

/// The view for a picture this wide, with this many rays for each pixel.
pub fn camera(columns: usize, samples: u32) -> Camera {
    Camera {
        position: Vec3::new(0.0, 0.2, 1.4),
        pixel_size: 1.5 / columns as f32,
        samples,
        bounces: 8,
    }
}

/// The pixels of a picture with this many rows and columns.
pub fn render(
    device: &Device,
    camera: Camera,
    shape: [usize; 2],
) -> gpukernel::Result<Vec<[u8; 3]>> {
    let (scene, mut image) = (device.upload(&SCENE)?, device.zeros(shape[0] * shape[1])?);
    let launch = Launch::new([shape[1].div_ceil(8), shape[0].div_ceil(8), 1], [8, 8, 1]);
    kernels::tracer::load(device)?.render(launch, camera, &scene, image.shaped_mut(shape))?;
    image.download()
}

/// The same from plain Rust. The kernel has only operations that every device rounds alike.
pub fn render_on_host(camera: Camera, shape @ [rows, columns]: [usize; 2]) -> Vec<[u8; 3]> {
    let pixel = |at| tracer::pixel(&camera, &SCENE, shape, [at / columns, at % columns]);
    (0..rows * columns).map(pixel).collect()
}
