//! Grey pictures that can be read between pixels and at any blur.

/// A place in the image, in its own pixels: x to the right, y down, 0 at the first pixel's centre.
pub type Point = [f32; 2];

/// Grey levels row by row.
#[derive(Clone)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Pixels of the image across one of these.
    pub pitch: f32,
    pub values: Vec<f32>,
}

/// A picture and its halvings.
pub struct Pyramid(Vec<Picture>);

impl Picture {
    pub fn blank(width: usize, height: usize, pitch: f32) -> Self {
        Self {
            width,
            height,
            pitch,
            values: vec![0.0; width * height],
        }
    }

    pub fn from_fn(
        width: usize,
        height: usize,
        pitch: f32,
        value: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let mut values = Vec::with_capacity(width * height);
        (0..height).for_each(|y| values.extend((0..width).map(|x| value(x, y))));
        Self {
            width,
            height,
            pitch,
            values,
        }
    }

    #[inline]
    pub fn get(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width + x]
    }

    /// Where a pixel's centre lies in the image.
    pub fn point(&self, x: usize, y: usize) -> Point {
        [x, y].map(|at| (at as f32 + 0.5) * self.pitch - 0.5)
    }

    #[inline]
    fn place(&self, point: Point) -> Point {
        let scale = 1.0 / self.pitch;
        [
            (point[0] + 0.5) * scale - 0.5,
            (point[1] + 0.5) * scale - 0.5,
        ]
    }

    pub fn contains(&self, point: Point) -> bool {
        let [x, y] = self.place(point);
        x >= 0.0 && y >= 0.0 && x <= (self.width - 1) as f32 && y <= (self.height - 1) as f32
    }

    /// The level at a point, interpolated. The border's pixels go on for ever.
    #[inline(always)]
    pub fn at(&self, point: Point) -> f32 {
        let split = |at: f32, len: usize| {
            let at = at.max(0.0).min((len as i32 - 1) as f32);
            let whole = (at as i32).min(len as i32 - 2);
            (whole as usize, at - whole as f32)
        };
        let [x, y] = self.place(point);
        let ((x, right), (y, down)) = (split(x, self.width), split(y, self.height));
        let square = &self.values[y * self.width + x..][..self.width + 2];
        mix(
            mix(square[0], square[1], right),
            mix(square[self.width], square[self.width + 1], right),
            down,
        )
    }

    fn halved(&self) -> Self {
        Self::from_fn(self.width / 2, self.height / 2, 2.0 * self.pitch, |x, y| {
            let pair = |y| self.get(2 * x, y) + self.get(2 * x + 1, y);
            0.25 * (pair(2 * y) + pair(2 * y + 1))
        })
    }
}

impl Pyramid {
    pub fn new(finest: Picture) -> Self {
        let halve = |last: &Picture| (last.width.min(last.height) >= 24).then(|| last.halved());
        Self(std::iter::successors(Some(finest), halve).collect())
    }

    /// The levels with at most so many pixels, finest first.
    pub fn within(&self, pixels: usize) -> impl Iterator<Item = &Picture> {
        self.0
            .iter()
            .filter(move |level| level.values.len() <= pixels)
    }

    pub fn finest(&self) -> &Picture {
        &self.0[0]
    }

    /// The level to read when samples lie `spacing` pixels apart, so that none is skipped.
    pub fn for_spacing(&self, spacing: f32) -> &Picture {
        self.0
            .iter()
            .rfind(|level| level.pitch <= 1.4 * spacing)
            .unwrap_or(self.finest())
    }
}

#[inline]
pub fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// A level on a scale where steps in dark and in bright parts count more alike.
#[inline]
pub fn tone(level: f32) -> f32 {
    (level + 0.03).sqrt()
}

/// The value with `share` of the others below it, or 0 if there is none. Reorders `values`.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    *values
        .select_nth_unstable_by((last as f32 * share + 0.5) as usize, f32::total_cmp)
        .1
}
