//! The generalised perceptron, over outputs of the caller's own.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use linclass_sys as sys;

use crate::convert::{long, size, values};
use crate::unwind::CALLER;
use crate::{Model, Params, Result};

/// Examples whose outputs `y` each have a vector `phi(x, y)`, and score `weights . phi(x, y)`.
///
/// ```
/// use linclass::{Features, Model, Params, Structure};
///
/// /// One example with two outputs, each with a feature of its own. Output 1 is the true one.
/// struct Choice {
///     decoded: usize,
/// }
///
/// impl Structure for Choice {
///     fn examples(&self) -> usize {
///         1
///     }
///     fn features(&self) -> usize {
///         2
///     }
///     fn decode(&mut self, _example: usize, weights: &[f64]) -> bool {
///         self.decoded = usize::from(weights[1] > weights[0]);
///         self.decoded != 1
///     }
///     fn describe(&mut self, _example: usize, truth: bool, phi: &mut Features<'_>) {
///         phi.add(if truth { 1 } else { self.decoded }, 1.0);
///     }
/// }
///
/// let params = Params::new("perceptron")?.set("variant", "plain")?;
/// let model = Model::fit_structured(&mut Choice { decoded: 0 }, &params, None)?;
/// assert_eq!(model.array("weights")?.values(), [-1.0, 1.0]);
/// # Ok::<(), linclass::Error>(())
/// ```
pub trait Structure {
    /// The number of examples.
    fn examples(&self) -> usize;

    /// The length of `phi`.
    fn features(&self) -> usize;

    /// Finds an example's best output under `weights`, remembers it, and says whether it is wrong.
    fn decode(&mut self, example: usize, weights: &[f64]) -> bool;

    /// Lists `phi` for the true output if `truth` is set, and otherwise for the decoded one. It is
    /// called once each way after a wrong output.
    fn describe(&mut self, example: usize, truth: bool, phi: &mut Features<'_>);
}

/// The vector that [`Structure::describe`] lists.
#[derive(Debug)]
pub struct Features<'a> {
    raw: *mut sys::lc_features_t,
    call: PhantomData<&'a mut sys::lc_features_t>,
}

impl Features<'_> {
    /// Adds to one feature. An index out of range, or a value that is not finite, fails the fit.
    pub fn add(&mut self, index: usize, value: f64) {
        // SAFETY: `self` cannot leave the callback that got the pointer, and the index is checked.
        unsafe { sys::lc_features_add(self.raw, long(index), value) }
    }
}

/// The length of the weights is kept here, because `Structure::features` might change its answer.
struct Context<'a> {
    structure: &'a mut dyn Structure,
    features: usize,
}

/// # Safety
/// `user` is a [`Context`] that nothing else is using, and the rest is as `lc_decode_fn` describes.
unsafe extern "C" fn decode(
    user: *mut c_void,
    example: i64,
    weights: *const f64,
    wrong: *mut i32,
) -> i32 {
    // SAFETY: the caller's promise. The weights change only between calls of this function.
    let (context, weights) = unsafe {
        let context = &mut *user.cast::<Context<'_>>();
        let weights = values(weights, context.features);
        (context, weights)
    };
    CALLER.with(|trap| {
        trap.run(|| {
            let verdict = context.structure.decode(size(example), weights);
            // SAFETY: the library gives a place for the verdict.
            unsafe { wrong.write(verdict.into()) };
            0
        })
    })
}

/// # Safety
/// As for [`decode`], with the arguments of `lc_describe_fn`.
unsafe extern "C" fn describe(
    user: *mut c_void,
    example: i64,
    truth: i32,
    raw: *mut sys::lc_features_t,
) -> i32 {
    // SAFETY: the caller's promise.
    let context = unsafe { &mut *user.cast::<Context<'_>>() };
    let mut phi = Features {
        raw,
        call: PhantomData,
    };
    CALLER.with(|trap| {
        trap.run(|| {
            context
                .structure
                .describe(size(example), truth != 0, &mut phi);
            0
        })
    })
}

impl Model {
    /// Trains on a [`Structure`], on the calling thread, and goes on from `earlier` if given.
    /// `params` is of the kind `perceptron`, with no kernel and not voted. The model holds the
    /// array `weights`, and predicts the score of a row `phi`.
    pub fn fit_structured(
        structure: &mut dyn Structure,
        params: &Params<'_>,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let (examples, features) = (structure.examples(), structure.features());
        let mut context = Context {
            structure,
            features,
        };
        let user = (&raw mut context).cast();
        let start = earlier.map_or(ptr::null(), |earlier| earlier.handle.get());
        // SAFETY: the handles are live, and the callbacks use the context in turn, on this thread.
        Self::train(Some(params), earlier, |model, error| unsafe {
            sys::lc_fit_structured(
                start,
                long(examples),
                long(features),
                Some(decode),
                Some(describe),
                user,
                params.handle.get(),
                model,
                error,
            )
        })
    }
}
