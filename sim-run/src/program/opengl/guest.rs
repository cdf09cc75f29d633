//! Links a program's shaders, with the stages that they lack, and runs them once.

use std::ffi::CString;

use eusim_core::state::Stage;

use super::super::data::{Data, Work};
use super::super::interface::Interface;
use super::{Shaders, draw, feeder, reflection, resources};
use crate::compile::mesa::{Code, Context, EVALUATION, Failure, Linked, link, output, stage_bit};

fn context(shaders: &Shaders) -> Result<Context, Failure> {
    Context::new(shaders.profile())
}

/// A program that lacks an end of the pipeline is separable, so that its inputs and outputs stay.
fn link_alone<'a>(context: &'a Context, shaders: &Shaders) -> Result<Linked<'a>, Failure> {
    let is_whole = shaders.has(Stage::Cs) || shaders.has(Stage::Vs) && shaders.has(Stage::Fs);
    link(context, &shaders.0, !is_whole)
}

pub fn reflect(shaders: &Shaders) -> Result<Interface, Failure> {
    let context = context(shaders)?;
    reflection::interface(&link_alone(&context, shaders)?, shaders)
}

pub fn run(
    shaders: &Shaders,
    interface: &Interface,
    data: &Data,
    label: &str,
) -> Result<(), Failure> {
    let context = context(shaders)?;
    let helper = |stage, text: &str| {
        let linked = link(&context, &[(stage, Code::Glsl(text.to_owned()))], true);
        linked.map_err(|failure| Failure::from(failure.message))
    };
    let mut stages = Vec::from_iter(interface.stages.iter().copied());
    let mut helpers = Vec::new();
    let needs_evaluation = shaders.has(Stage::Tcs) && !shaders.has(Stage::Tes);
    if needs_evaluation {
        helpers.push((Stage::Tes, helper(Stage::Tes, EVALUATION)?));
    }
    let program = if shaders.has(Stage::Vs) || shaders.has(Stage::Cs) {
        link(
            &context,
            &shaders.0,
            needs_evaluation || !(shaders.has(Stage::Fs) || shaders.has(Stage::Cs)),
        )?
    } else {
        // Linked into one program, varyings are packed as they are in an application.
        let text = feeder::text(shaders, &interface.inputs);
        let all = [&[(Stage::Vs, Code::Glsl(text.clone()))], &shaders.0[..]].concat();
        match link(&context, &all, needs_evaluation || !shaders.has(Stage::Fs)) {
            Ok(program) => {
                stages.push(Stage::Vs);
                program
            }
            Err(_) => {
                let is_spirv = shaders.text(None).is_empty();
                let text = if is_spirv { &text } else { feeder::ANY };
                helpers.push((Stage::Vs, helper(Stage::Vs, text)?));
                link(&context, &shaders.0, true)?
            }
        }
    };
    let label = CString::new(label).unwrap_or_default();
    // SAFETY: the context is current, there is room for one name, and the label ends in a zero.
    unsafe {
        gl::ObjectLabel(
            gl::PROGRAM,
            program.name,
            label.count_bytes().min(255) as i32,
            label.as_ptr(),
        );
        if helpers.is_empty() {
            gl::UseProgram(program.name);
        } else {
            let pipeline = output(|name| gl::GenProgramPipelines(1, name));
            gl::BindProgramPipeline(pipeline);
            let own = stages.iter().map(|&stage| (stage, &program));
            for (stage, linked) in own.chain(helpers.iter().map(|(stage, own)| (*stage, own))) {
                gl::UseProgramStages(pipeline, stage_bit(stage), linked.name);
            }
        }
    }
    resources::bind(&program, shaders, interface, data)?;
    match &data.work {
        // SAFETY: the context is current.
        Work::Dispatch([x, y, z]) => unsafe { gl::DispatchCompute(*x, *y, *z) },
        Work::Draw(work) => {
            let feeding = helpers.iter().find(|(stage, _)| *stage == Stage::Vs);
            let vertex = feeding.map_or(&program, |(_, own)| own);
            draw::draw((&program, vertex), shaders, interface, work)?;
        }
    }
    // SAFETY: the context is current.
    unsafe { gl::Finish() };
    context.check("will not run it, as when a stage takes other primitives than it is given")
}
