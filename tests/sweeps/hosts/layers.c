/* Draws four strips over a clear of 32x16 pixels, to two targets with a depth test, and then makes mip levels.
 *
 *   draw  program    columns  depth  red
 *   1     "sky"      0..24    0.5    0.25
 *   2     unlabelled 8..16    0.25   0.5    the same source as "sky"
 *   3     "sky"      4..12    0.75   0.75   behind both
 *   4     "fence"    16..28   0.125  1      discards odd columns, and is loaded from a binary
 *
 * Green is the column over 32, and the second target gets the negated column and the row. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdio.h>

#define HEAD "#version 430\nlayout(location = 0) uniform vec4 strip;\n"
#define OUTPUTS "layout(location = 0) out vec4 colour; layout(location = 1) out ivec2 place;\n"
#define WRITES "colour = vec4(strip.w, floor(gl_FragCoord.x) / 32, 0, 1); place = ivec2(gl_FragCoord.xy) * ivec2(-1, 1);"

static GLuint make_program(const char *fragment, const char *shader_label)
{
    const char *sources[] = {
        HEAD "void main() { gl_Position = vec4(strip[gl_VertexID & 1] / 16 - 1, (gl_VertexID & 2) - 1, strip.z, 1); }",
        fragment,
    };
    GLuint program = glCreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, &sources[i], NULL);
        glCompileShader(shader);
        if (i && shader_label)
            glObjectLabel(GL_SHADER, shader, -1, shader_label);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    return program;
}

static void draw(GLuint program, float left, float right, float depth, float red)
{
    glUseProgram(program);
    glUniform4f(0, left, right, depth, red);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

int main(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    eglInitialize(display, NULL, NULL);
    eglBindAPI(EGL_OPENGL_API);
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    if (!eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, version)))
        return 1;

    const GLenum formats[] = {GL_RGBA8, GL_RG32I, GL_DEPTH_COMPONENT32F};
    const GLenum places[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1, GL_DEPTH_ATTACHMENT};
    GLuint framebuffer, vertices, textures[3];
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenTextures(3, textures);
    for (int i = 2; i >= 0; i--) {
        glBindTexture(GL_TEXTURE_2D, textures[i]);
        glTexStorage2D(GL_TEXTURE_2D, i ? 1 : 3, formats[i], 32, 16);
        glFramebufferTexture(GL_FRAMEBUFFER, places[i], textures[i], 0);
    }
    glDrawBuffers(2, places);
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glViewport(0, 0, 32, 16);
    glEnable(GL_DEPTH_TEST);
    glClearBufferfv(GL_COLOR, 0, (float[]){0, 0, 0.5, 1});
    glClearBufferfv(GL_DEPTH, 0, (float[]){1});

    const char *plain = HEAD OUTPUTS "void main() {" WRITES "}";
    GLuint sky = make_program(plain, "flat"), twin = make_program(plain, NULL);
    GLuint saved = make_program(HEAD OUTPUTS "void main() { if (int(gl_FragCoord.x) % 2 == 1) discard;" WRITES "}", NULL);
    static char binary[1 << 20];
    GLsizei length;
    GLenum format;
    glGetProgramBinary(saved, sizeof binary, &length, &format, binary);
    GLuint fence = glCreateProgram();
    glProgramBinary(fence, format, binary, length);
    /* One label is set through a function that is looked up, and has a length. */
    glObjectLabel(GL_PROGRAM, sky, -1, "sky");
    ((PFNGLOBJECTLABELPROC)eglGetProcAddress("glObjectLabel"))(GL_PROGRAM, fence, 5, "fence post");
    draw(sky, 0, 24, 0.5, 0.25);
    draw(twin, 8, 16, 0.25, 0.5);
    draw(sky, 4, 12, 0.75, 0.75);
    draw(fence, 16, 28, 0.125, 1);
    glGenerateMipmap(GL_TEXTURE_2D);
    glFinish();
    printf("program %u\n", twin);
    return glGetError();
}
