// Clears both layers of a texture to blue, and then the second to red. iris does that by resolving the
// first layer and changing the clear colour. Link with -lEGL -lOpenGL.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>

int main(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, 0, 0);
    eglInitialize(display, 0, 0);
    eglBindAPI(EGL_OPENGL_API);
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    eglMakeCurrent(display, 0, 0, eglCreateContext(display, 0, 0, version));

    static GLuint texture, blue = 0xffff0000, red = 0xff0000ff, pixels[2][128 * 128];
    glCreateTextures(GL_TEXTURE_2D_ARRAY, 1, &texture);
    glTextureStorage3D(texture, 1, GL_RGBA8, 128, 128, 2);
    glClearTexImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, &blue);
    glClearTexSubImage(texture, 0, 0, 0, 1, 128, 128, 1, GL_RGBA, GL_UNSIGNED_BYTE, &red);
    glGetTextureImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, sizeof pixels, pixels);
    printf("%08x %08x\n", pixels[0][0], pixels[1][0]);
}
