/* window WAY: draws a triangle in an X11 window through GLX or EGL, and checks what the X server then shows. */
#include <EGL/egl.h>
#include <GL/glx.h>
#include <X11/Xutil.h>
#include <unistd.h>

#include "host.h"

enum { SIZE = 64 };

static Display *display;

static Window open_window(VisualID id)
{
    XVisualInfo *visual = XGetVisualInfo(display, VisualIDMask, &(XVisualInfo){.visualid = id}, &(int){0});
    REQUIRE(visual);
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {.colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    Window window = XCreateWindow(display, root, 0, 0, SIZE, SIZE, 0, visual->depth, InputOutput, visual->visual, CWColormap | CWBorderPixel, &attributes);
    XMapWindow(display, window);
    XSync(display, False);
    return window;
}

/* The lower left half is green, and the rest blue. */
static void draw(void)
{
    glClearColor(0, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glColor3f(0, 1, 0);
    glBegin(GL_TRIANGLES);
    glVertex2f(-1, -1);
    glVertex2f(1, -1);
    glVertex2f(-1, 1);
    glEnd();
}

static bool is_shown(Window window)
{
    XImage *image = XGetImage(display, window, 0, 0, SIZE, SIZE, AllPlanes, ZPixmap);
    bool right = true;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            right &= x == y || (XGetPixel(image, x, y) & 0xffffff) == (x < y ? 0xff00 : 0xff);
    XDestroyImage(image);
    return right;
}

static Window with_glx(void)
{
    XVisualInfo *visual = glXChooseVisual(display, DefaultScreen(display), (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, GLX_DEPTH_SIZE, 1, None});
    REQUIRE(visual);
    Window window = open_window(visual->visualid);
    REQUIRE(glXMakeCurrent(display, window, glXCreateContext(display, visual, NULL, True)));
    draw();
    glXSwapBuffers(display, window);
    return window;
}

static Window with_egl(void)
{
    EGLDisplay egl = eglGetDisplay((EGLNativeDisplayType)display);
    EGLConfig config;
    EGLint count, visual, wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE};
    REQUIRE(eglInitialize(egl, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    REQUIRE(eglChooseConfig(egl, wanted, &config, 1, &count) && count && eglGetConfigAttrib(egl, config, EGL_NATIVE_VISUAL_ID, &visual));
    Window window = open_window(visual);
    EGLSurface surface = eglCreateWindowSurface(egl, config, window, NULL);
    REQUIRE(eglMakeCurrent(egl, surface, surface, eglCreateContext(egl, config, EGL_NO_CONTEXT, NULL)));
    draw();
    REQUIRE(eglSwapBuffers(egl, surface));
    return window;
}

int main(int count, char **words)
{
    REQUIRE(count == 2 && XInitThreads() && (display = XOpenDisplay(NULL)));
    Window window = strcmp(words[1], "glx") ? with_egl() : with_glx();
    /* A thread of the driver's presents the frame. If it never does, the job's time limit ends this. */
    while (!is_shown(window))
        usleep(20000);
}
