"""The table that shows the ranking or the calendar."""

import numpy as np
from PySide6.QtCore import QModelIndex, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from rangescope.arrays import Floats
from rangescope.weeks import MONTHS, WEEKS
from rangescope_app.window.painting import CENTRE, RIGHT, draw_text, fill_rounded, hairline, path_of, pen
from rangescope_app.window.panels.species_rows import Column, Index, Listing, SpeciesRows
from rangescope_app.window.theme import THEMES, colour, font

_ROW_HEIGHT = 38
_WIDTHS: dict[Column, int] = {"rank": 34, "value": 62, "year": 80, "gate": 52, "bars": 3 * WEEKS + 8, "stay": 96}


class SpeciesTable(QTableView):
    species_chosen = Signal(int)

    def __init__(self, name: str, columns: tuple[Column, ...]) -> None:
        super().__init__()
        self.rows = SpeciesRows(columns)
        self.rows.setParent(self)
        self.theme = THEMES["light"]
        self.chosen: int | None = None
        self.week: int | None = None
        self.setHorizontalHeader(_Header(self))
        self.setModel(self.rows)
        self.setItemDelegate(_CellDelegate(self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        header = self.horizontalHeader()
        for number, column in enumerate(columns):
            header.setSectionResizeMode(
                number, header.ResizeMode.Fixed if column in _WIDTHS else header.ResizeMode.Stretch
            )
            header.resizeSection(number, _WIDTHS.get(column, 100))
        header.setSortIndicator(columns.index("bars" if "bars" in columns else "rank"), Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.pressed.connect(self._choose)

    def sort_by(self, column: int) -> None:
        """As a click on its heading does: the second time, the other way."""
        header, order = self.horizontalHeader(), Qt.SortOrder
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (column, order.AscendingOrder)
        self.sortByColumn(column, order.DescendingOrder if again else order.AscendingOrder)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The up and down keys walk the list, mapping each species."""
        moves = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -10, Qt.Key.Key_PageDown: 10}
        rows, move = self.rows.rows, moves.get(Qt.Key(event.key()))
        if move is None or not rows:
            event.ignore()
            return
        row = min(max(rows.index(self.chosen) + move, 0), len(rows) - 1) if self.chosen in rows else 0
        self.setCurrentIndex(self.rows.index(row, self.rows.columns.index("species")))
        self._choose(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        rows, listing = self.rows, self.rows.listing
        if listing is None:
            return
        with QPainter(self.viewport()) as painter:
            if not rows.rows:
                box = QRectF(0, 20, self.viewport().width(), 20)
                draw_text(
                    painter, box, "No species of this model has that in its name.", font(), self.theme.muted, CENTRE
                )
            elif rows.expected < len(rows.rows):
                y = self.rowViewportPosition(rows.expected)
                painter.setPen(pen(self.theme.muted, 1, Qt.PenStyle.DashLine))
                painter.drawLine(0, y, self.viewport().width(), y)

    def _choose(self, index: QModelIndex) -> None:
        self.species_chosen.emit(self.rows.rows[index.row()])


class _Header(QHeaderView):
    def __init__(self, table: SpeciesTable) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._table = table
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(20)
        self.setFixedHeight(26)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        theme, column = self._table.theme, self._table.rows.columns[section]
        sorted_here = self.sortIndicatorSection() == section
        tint, box = theme.text if sorted_here else theme.muted, QRectF(rect).adjusted(4, 0, -4, 0)
        painter.fillRect(rect, colour(theme.surface))
        painter.fillRect(QRect(rect.left(), rect.bottom(), rect.width(), 1), colour(theme.rule))
        if column == "bars":
            for month, name in enumerate(MONTHS):
                draw_text(
                    painter,
                    QRectF(box.left() + 12 * month, box.top(), 12, box.height()),
                    name[0],
                    font(11),
                    tint,
                    CENTRE,
                )
            return
        arrow = " ↓" if self.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else " ↑"
        title = self._table.rows.headerData(section, Qt.Orientation.Horizontal) + arrow * (
            sorted_here and column != "rank"
        )
        if column in ("rank", "gate"):
            draw_text(painter, box, title, font(13), tint, RIGHT)
        else:
            draw_text(painter, box.adjusted(6 * (section == 0), 0, 0, 0), title, font(13), tint)


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, table: SpeciesTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, theme = self._table, self._table.theme
        listing, species, column = table.rows.listing, table.rows.rows[index.row()], table.rows.columns[index.column()]
        assert listing is not None
        if species == table.chosen:
            painter.fillRect(option.rect, colour(theme.chosen))
        box = QRectF(option.rect).adjusted(4, 0, -4, 0)
        upper, lower = box.adjusted(0, 2, 0, -18), box.adjusted(0, 19, 0, -3)
        painter.save()
        painter.setOpacity(1 if index.row() < table.rows.expected else 0.5)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        match column:
            case "species":
                one, indent = listing.species[species], 6 * (index.column() == 0)
                draw_text(painter, upper.adjusted(indent, 0, 0, 0), one.name_in(listing.language), font(14), theme.text)
                draw_text(
                    painter, lower.adjusted(indent, 0, 0, 0), one.scientific_name, font(12, italic=True), theme.muted
                )
            case "value":
                draw_text(painter, upper.translated(0, 2), listing.text(species, column), font(13), theme.text)
                bar = QRectF(box.left(), box.top() + 25, box.width() - 6, 4)
                fill_rounded(painter, bar, theme.rule, 2)
                bar.setWidth(bar.width() * float(listing.values[species]))
                fill_rounded(painter, bar, theme.accent, 2)
            case "year":
                self._sparkline(painter, box.adjusted(0, 7, 0, -8), listing.answer.values[:, species])
            case "bars":
                self._bars(painter, box, listing, species)
            case "stay":
                lines = listing.stay_lines(species)
                for line, place in zip(lines, (upper, lower) if len(lines) > 1 else (box,), strict=False):
                    draw_text(painter, place, line, font(12), theme.muted if line == "All year" else theme.text)
            case _:
                draw_text(painter, box, listing.text(species, column), font(13), theme.muted, RIGHT)
        painter.restore()

    def _sparkline(self, painter: QPainter, box: QRectF, curve: Floats) -> None:
        theme = self._table.theme
        x, y = np.linspace(box.left(), box.right(), WEEKS), box.bottom() - curve * box.height()
        path = path_of(x, y)
        painter.strokePath(path, hairline(theme.accent))
        path.lineTo(box.bottomRight())
        path.lineTo(box.bottomLeft())
        painter.fillPath(path, colour(theme.accent, 0.14))
        if week := self._table.week:
            painter.setPen(pen(theme.accent, 4.5))
            painter.drawPoint(QPointF(x[week - 1], y[week - 1]))

    def _bars(self, painter: QPainter, box: QRectF, listing: Listing, species: int) -> None:
        theme, curve = self._table.theme, listing.answer.values[:, species]
        for month in range(0, 12, 2):
            painter.fillRect(QRectF(box.left() + 12 * month, box.top(), 12, box.height()), colour(theme.muted, 0.08))
        half = np.where(curve >= listing.threshold, 0.5 + 9.5 * curve, 0).repeat(2)
        x = box.left() + 3 * np.arange(WEEKS + 1).repeat(2)[1:-1]
        shape = path_of(np.r_[x, x[::-1]], box.center().y() + np.r_[-half, half[::-1]])
        painter.fillPath(shape, colour(theme.accent, 0.75))
        if week := self._table.week:
            painter.fillRect(QRectF(box.left() + 3 * week - 2, box.top(), 1, box.height()), colour(theme.text, 0.55))
