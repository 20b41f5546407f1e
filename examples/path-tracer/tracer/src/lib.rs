//! A path tracer for spheres under a sky.

#![no_std]
#![forbid(unsafe_code)]

use glam::Vec3;
use gpukernel_device::{Element, Tiles, kernel};
use rand_xoshiro::Xoshiro128Plus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

/// What a surface does with light.
#[derive(Clone, Copy, Element)]
#[repr(u32)]
pub enum Material {
    /// Scatters it.
    Matte,
    /// Reflects it.
    Mirror,
    /// Gives it off.
    Lamp,
}

/// A thing in the scene.
#[derive(Clone, Copy, Element)]
#[repr(C)]
pub struct Sphere {
    /// Where it is.
    pub centre: Vec3,
    /// How large.
    pub radius: f32,
    /// The share of each colour that it passes on, or a lamp's brightness.
    pub colour: Vec3,
    /// Its surface.
    pub material: Material,
}

/// A camera that looks along negative z.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Camera {
    /// Where it is.
    pub position: Vec3,
    /// The width of a pixel, one unit away.
    pub pixel_size: f32,
    /// The rays for each pixel.
    pub samples: u32,
    /// The most surfaces that a ray meets.
    pub bounces: u32,
}

/// Renders `scene`, with a thread for each pixel.
#[kernel(block = [8, 8], dimensions = 2)]
pub fn render(camera: Camera, scene: &[Sphere], image: Tiles<[u8; 3]>) {
    let (shape, at) = (image.shape(), image.origin());
    if let Some(own) = image.own() {
        *own = pixel(&camera, scene, shape, at);
    }
}

/// The colour at `[row, column]` of an image.
pub fn pixel(
    camera: &Camera,
    scene: &[Sphere],
    [rows, columns]: [usize; 2],
    [row, column]: [usize; 2],
) -> [u8; 3] {
    let mut generator = Xoshiro128Plus::seed_from_u64((row * columns + column) as u64);
    let mut random = || (generator.next_u32() >> 8) as f32 / (1 << 24) as f32;
    let (x, y) = (column as f32 - columns as f32 / 2.0, rows as f32 / 2.0 - row as f32);
    let mut sum = Vec3::ZERO;
    for _ in 0..camera.samples {
        let direction =
            Vec3::new((x + random()) * camera.pixel_size, (y - random()) * camera.pixel_size, -1.0);
        sum += light(scene, camera.position, direction.normalize(), camera.bounces, &mut random);
    }
    let byte = |linear: f32| (255.0 * (linear / camera.samples as f32).sqrt()) as u8;
    [byte(sum.x), byte(sum.y), byte(sum.z)]
}

/// The light that comes back along a ray.
fn light(
    scene: &[Sphere],
    mut origin: Vec3,
    mut direction: Vec3,
    bounces: u32,
    random: &mut impl FnMut() -> f32,
) -> Vec3 {
    let mut share = Vec3::ONE;
    for _ in 0..bounces {
        let Some((sphere, distance)) = nearest(scene, origin, direction) else {
            return share * (Vec3::new(0.45, 0.5, 0.6) - Vec3::new(0.3, 0.25, 0.1) * direction.y);
        };
        share *= sphere.colour;
        origin += direction * distance;
        let normal = (origin - sphere.centre) / sphere.radius;
        direction = match sphere.material {
            Material::Matte => (normal + on_unit_sphere(random)).normalize(),
            Material::Mirror => direction - normal * (2.0 * direction.dot(normal)),
            Material::Lamp => return share,
        };
    }
    Vec3::ZERO
}

/// The first sphere along a ray, and how far that is.
fn nearest(scene: &[Sphere], origin: Vec3, direction: Vec3) -> Option<(&Sphere, f32)> {
    let (mut found, mut least) = (None, f32::INFINITY);
    for sphere in scene {
        let to_centre = sphere.centre - origin;
        let along = to_centre.dot(direction);
        // NaN if the ray passes by.
        let distance = along
            - (along * along - to_centre.dot(to_centre) + sphere.radius * sphere.radius).sqrt();
        if distance > 1e-3 && distance < least {
            (found, least) = (Some(sphere), distance);
        }
    }
    Some((found?, least))
}

fn on_unit_sphere(random: &mut impl FnMut() -> f32) -> Vec3 {
    loop {
        let point = Vec3::new(random(), random(), random()) * 2.0 - 1.0;
        if point.length_squared() <= 1.0 {
            return point.normalize();
        }
    }
}
