"""The derivations that fold away. Each is a list of steps, and the catalogue has a sentence for each step."""

from __future__ import annotations

from logit_report.report.document.elements import Fold, Maths, Paragraph
from logit_report.report.textbook.lesson import Lesson

# <b> and <z> stand for the letters of the coefficients that descend, and of their columns.
_DERIVATIONS: dict[str, dict[str, list[str]]] = {
    "sigmoid": {
        "undo": [r"\eta = \ln\,\frac{p}{1 - p}, \qquad e^{\eta} = \frac{p}{1 - p}"],
        "solve": [
            r"p = e^{\eta} - p\,e^{\eta}",
            r"p = \frac{e^{\eta}}{1 + e^{\eta}} = \frac{1}{1 + e^{-\eta}}",
        ],
    },
    "link": {
        "family": [r"p^{y} (1 - p)^{1 - y} = (1 - p)\,e^{y\,\eta}, \qquad \eta = \ln\,\frac{p}{1 - p}"],
        "others": [],
    },
    "softmax": {
        "odds": [r"p_k = p_0\,e^{\eta_k}"],
        "total": [r"1 = p_0 + \sum_l p_l = p_0\,(1 + e^{\eta_1} + e^{\eta_2} + \cdots)"],
        "solve": [r"p_0 = \frac{1}{1 + \sum_l e^{\eta_l}}, \qquad p_k = p_0\,e^{\eta_k}"],
    },
    "latent": {
        "score": [r"u = \eta + \varepsilon, \qquad P(\varepsilon \le a) = \sigma(a)"],
        "cut": [r"P(y \ge k) = P(\varepsilon > \theta_k - \eta) = \sigma(\eta - \theta_k)"],
    },
    "convex_binary": {
        "row": [r"-y\,\ln\,p - (1 - y)\,\ln(1 - p) = \ln(1 + e^{\eta}) - y\,\eta"],
        "bends": [r"\frac{\partial^2 J_i}{\partial \eta^2} = p\,(1 - p) > 0"],
        "sum": [r"v^T\,\nabla^2 J\,v = \frac{1}{n} \sum_i p_i (1 - p_i)\,(v^T x_i)^2 \ge 0"],
    },
    "convex_multinomial": {
        "row": [r"J_i = -\ln\,p_y = \ln\,\sum_l e^{\eta_l} - \eta_y, \qquad \eta_0 = 0"],
        "bends": [
            r"\frac{\partial^2 J_i}{\partial t^2} = \sum_k p_k\,(u_k - m)^2 \ge 0, \qquad m = \sum_k p_k\,u_k"
        ],
        "sum": [],
    },
    "convex_ordinal": {
        "row": [
            r"p_y = \sigma(a) - \sigma(c) = \sigma(a)\,\sigma(-c)\,(1 - e^{c - a})",
            r"a = \eta - \theta_y, \qquad c = \eta - \theta_{y + 1}",
        ],
        "bends": [r"J_i = \ln(1 + e^{-a}) + \ln(1 + e^{c}) - \ln(1 - e^{c - a})"],
        "sum": [],
    },
    "gradient_binary": {
        "sigmoid": [
            r"\sigma'(\eta) = \frac{e^{-\eta}}{(1 + e^{-\eta})^2} = "
            r"\sigma(\eta)\,(1 - \sigma(\eta)) = p\,(1 - p)"
        ],
        "links": [
            r"\frac{\partial J_i}{\partial p} = -\frac{y}{p} + \frac{1 - y}{1 - p} = "
            r"\frac{p - y}{p\,(1 - p)}",
            r"\frac{\partial p}{\partial \eta} = p\,(1 - p), \qquad "
            r"\frac{\partial \eta}{\partial <b>_j} = <z>_j",
        ],
        "chain": [
            r"\frac{\partial J_i}{\partial <b>_j} = "
            r"\frac{p - y}{p\,(1 - p)} \cdot p\,(1 - p) \cdot <z>_j = (p - y)\,<z>_j"
        ],
    },
    "gradient_multinomial": {
        "row": [r"J_i = \ln\,\sum_l e^{\eta_l} - \sum_l y_l\,\eta_l"],
        "links": [
            r"\frac{\partial J_i}{\partial \eta_k} = \frac{e^{\eta_k}}{\sum_l e^{\eta_l}} - y_k = p_k - y_k",
            r"\frac{\partial \eta_k}{\partial <b>_{k,j}} = <z>_j",
        ],
        "chain": [r"\frac{\partial J_i}{\partial <b>_{k,j}} = (p_k - y_k)\,<z>_j"],
    },
    "gradient_ordinal": {
        "sigmoid": [r"\sigma'(a) = \frac{e^{-a}}{(1 + e^{-a})^2} = \sigma(a)\,(1 - \sigma(a))"],
        "links": [
            r"J_i = -\ln(A - B)",
            r"\frac{\partial J_i}{\partial \eta} = -\frac{A\,(1 - A) - B\,(1 - B)}{A - B} = A + B - 1",
        ],
        "chain": [r"\frac{\partial J_i}{\partial <b>_j} = (A + B - 1)\,<z>_j"],
        "cuts": [
            r"\frac{\partial J_i}{\partial <t>_y} = \frac{A\,(1 - A)}{A - B}, \qquad "
            r"\frac{\partial J_i}{\partial <t>_{y + 1}} = -\frac{B\,(1 - B)}{A - B}"
        ],
    },
    "rate": {
        "bowl": [r"g = \lambda\,d"],
        "step": [r"d \leftarrow d - \alpha\,\lambda\,d = (1 - \alpha\,\lambda)\,d"],
        "cases": [],
    },
    "hessian_binary": {
        "again": [
            r"-\frac{\partial \ell}{\partial \beta_j} = \sum_i (p_i - y_i)\,x_{j,i}, \qquad "
            r"\frac{\partial p_i}{\partial \beta_l} = p_i (1 - p_i)\,x_{l,i}"
        ],
        "entry": [r"H_{j,l} = \sum_i p_i (1 - p_i)\,x_{j,i}\,x_{l,i}"],
    },
    "hessian_multinomial": {
        "again": [
            r"\frac{\partial p_k}{\partial \eta_k} = p_k (1 - p_k), \qquad "
            r"\frac{\partial p_k}{\partial \eta_l} = -p_k\,p_l"
        ],
        "entry": [],
    },
    "covariance": {
        "expand": [r"0 = \nabla \ell(\hat{\beta}) \approx \nabla \ell(\beta) - H\,(\hat{\beta} - \beta)"],
        "variance": [
            r"\hat{\beta} - \beta \approx H^{-1}\,\nabla \ell(\beta)",
            r"V \approx H^{-1}\,H\,H^{-1} = H^{-1}",
        ],
    },
    "ratio": {
        "difference": [r"\eta(x_j + 1) - \eta(x_j) = \beta_j\,(x_j + 1) - \beta_j\,x_j = \beta_j"],
        "exponential": [r"\frac{\text{odds}(x_j + 1)}{\text{odds}(x_j)} = e^{\beta_j}"],
    },
}


def derivation(lesson: Lesson, name: str) -> Fold:
    letters = {"<b>": lesson.b, "<z>": lesson.z, "<t>": "t" if lesson.standardise else r"\theta"}
    blocks: list[Paragraph | Maths] = []
    for step, lines in _DERIVATIONS[name].items():
        blocks.append(lesson.say(f"why.{name}.{step}"))
        for mark, letter in letters.items():
            lines = [line.replace(mark, letter) for line in lines]
        if lines:
            blocks.append(Maths(lines))
    return Fold(lesson.text(f"why.{name}.title"), blocks)
