from PIL import Image, ImageFile, TiffImagePlugin


class UnlimitedTiff(TiffImagePlugin.TiffImageFile):
    """Pillow's own class applies the host's pixel limit once more when it loads. Ours is core's."""

    def load_prepare(self) -> None:
        # As stored: `size` is already that of the upright image.
        size = self.tag_v2[TiffImagePlugin.IMAGEWIDTH], self.tag_v2[TiffImagePlugin.IMAGELENGTH]
        self.im = Image.new(self.mode, size).im
        ImageFile.ImageFile.load_prepare(self)
